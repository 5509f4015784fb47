// Package hinbarji is the method of Hinbarji, Albatal and Gurrin, "Dynamic User
// Authentication Based on Mouse Movements Curves" (2015). Equation and section
// numbers are the paper's.
package hinbarji

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
)

// Count is the number of values that describe a curve.
const Count = 19

// Values holds a curve's features in the order of section 4. None changes when
// the curve is shifted, scaled or turned (equations 3 to 5).
type Values [Count]float64

// tolerance keeps rounding from deciding what is exact on a pixel grid: right
// angles, points in line and segments that touch.
const tolerance = 1e-9

// Measure returns the values of a path of two points or more, in which
// neighbours differ (equation 1).
func Measure(path []curve.Point) Values {
	var buffer [96]Corner
	k := Curvature(buffer[:0], path)
	v := Values{Efficiency(path), Straightness(path), Regularity(path), SelfIntersection(path), TotalAngle(k), BendingEnergy(k)}
	inflection, sharpness := InflectionProfile(k), SharpnessProfile(k)
	copy(v[6:], inflection[:])
	copy(v[11:], sharpness[:])
	v[16], v[17], v[18] = CentralMoments(k)
	return v
}

// Efficiency is the distance between the ends over the length of the path
// (equation 6).
func Efficiency(path []curve.Point) float64 {
	return path[0].To(path[len(path)-1]) / curve.Length(path)
}

// Straightness compares the eigenvalues of the points' covariance (equations 7
// and 8).
func Straightness(path []curve.Point) float64 {
	mean := centre(path)
	var xx, yy, xy float64
	for _, p := range path {
		dx, dy := p.X-mean.X, p.Y-mean.Y
		xx, yy, xy = xx+dx*dx, yy+dy*dy, xy+dx*dy
	}
	difference := math.Sqrt((xx-yy)*(xx-yy) + 4*xy*xy)
	return difference / ((xx + yy + difference) / 2)
}

// Regularity is 1 when all points are equally far from their centre (equation 9).
func Regularity(path []curve.Point) float64 {
	c, n := centre(path), float64(len(path))
	var sum, squares float64
	for _, p := range path {
		d := p.To(c)
		sum, squares = sum+d, squares+d*d
	}
	mean := sum / n
	return mean / (mean + math.Sqrt(max(0, squares/n-mean*mean)))
}

func centre(path []curve.Point) curve.Point {
	var x, y float64
	for _, p := range path {
		x, y = x+p.X, y+p.Y
	}
	return curve.Point{X: x / float64(len(path)), Y: y / float64(len(path))}
}

// SelfIntersection counts the pairs of segments that cross (section 4.4).
// Segments that only touch do not.
func SelfIntersection(path []curve.Point) float64 {
	var buffer [96]float64
	arc := append(buffer[:0], 0)
	for i := 1; i < len(path); i++ {
		arc = append(arc, arc[i-1]+path[i-1].To(path[i]))
	}
	var count float64
	for i := 0; i+3 < len(path); i++ {
		a, b := path[i], path[i+1]
		for j := i + 2; j+1 < len(path); j++ {
			// The path cannot be back at ab before it has covered the distance.
			back := arc[j] + a.To(path[j]) - (arc[i+1] - arc[i])
			for j+1 < len(path) && arc[j+1] < back {
				j++
			}
			if j+1 < len(path) && straddles(a, b, path[j], path[j+1]) && straddles(path[j], path[j+1], a, b) {
				count++
			}
		}
	}
	return count
}

// straddles reports whether p and q lie on different sides of the line ab.
func straddles(a, b, p, q curve.Point) bool {
	dx, dy := b.X-a.X, b.Y-a.Y
	first, second := dx*(p.Y-a.Y)-dy*(p.X-a.X), dx*(q.Y-a.Y)-dy*(q.X-a.X)
	if first*second >= 0 {
		return false
	}
	return min(math.Abs(first), math.Abs(second)) > tolerance*(dx*dx+dy*dy)
}
