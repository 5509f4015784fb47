package hinbarji

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
)

// Corner is one delta function of a path's curvature.
type Corner struct {
	// S is the arc length up to the corner, as a share of the whole path.
	S float64
	// Theta is the signed change of direction.
	Theta float64
}

// Curvature appends the corners of a path to dst (equation 11). As the equation
// has it, an exact reversal has the sign, and so the angle, 0.
func Curvature(dst []Corner, path []curve.Point) []Corner {
	length, arc := curve.Length(path), 0.0
	for i := 1; i+1 < len(path); i++ {
		ux, uy := path[i].X-path[i-1].X, path[i].Y-path[i-1].Y
		vx, vy := path[i+1].X-path[i].X, path[i+1].Y-path[i].Y
		arc += path[i-1].To(path[i])
		corner := Corner{S: arc / length}
		if cross, dot := ux*vy-uy*vx, ux*vx+uy*vy; math.Abs(cross) > tolerance*math.Abs(dot) {
			corner.Theta = math.Atan2(cross, dot)
		}
		dst = append(dst, corner)
	}
	return dst
}

// TotalAngle is the integral of the curvature (equation 12).
func TotalAngle(corners []Corner) float64 {
	var sum float64
	for _, c := range corners {
		sum += c.Theta
	}
	return sum
}

// BendingEnergy is the integral of the absolute curvature (equation 13).
func BendingEnergy(corners []Corner) float64 {
	var sum float64
	for _, c := range corners {
		sum += math.Abs(c.Theta)
	}
	return sum
}

// widths are the standard deviations of the smoothing, as shares of the path.
// The paper does not give its own.
var widths = [...]float64{0.02, 0.04, 0.08, 0.16, 0.32}

// nodes is the number of evenly spaced places where smoothed curvature is read.
const nodes = 33

// gaussians holds, for a corner at each node, its weight at every width and node.
var gaussians = func() (g [nodes][len(widths) * nodes]float64) {
	for at := range g {
		for i := range g[at] {
			z := float64(i%nodes-at) / (nodes - 1) / widths[i/nodes]
			g[at][i] = math.Exp(-z * z / 2)
		}
	}
	return g
}()

// InflectionProfile counts the curvature's changes of sign at five levels of
// Gaussian smoothing (section 4.5, on equation 11).
func InflectionProfile(corners []Corner) (profile [len(widths)]float64) {
	var weights [nodes]float64
	for _, c := range corners {
		place := c.S * (nodes - 1)
		node := min(int(place), nodes-2)
		weights[node] += c.Theta * (float64(node+1) - place)
		weights[node+1] += c.Theta * (place - float64(node))
	}
	var smoothed [len(widths) * nodes]float64
	for node, weight := range weights {
		if weight != 0 {
			floats.AddScaled(smoothed[:], weight, gaussians[node][:])
		}
	}
	for level := range profile {
		var last float64
		for _, k := range smoothed[level*nodes:][:nodes] {
			if math.Abs(k) > tolerance {
				if k*last < 0 {
					profile[level]++
				}
				last = k
			}
		}
	}
	return profile
}

// SharpnessProfile counts, for m from 1 to 5, the runs of m corners that together
// turn by more than a right angle (section 4.5, on equation 11).
func SharpnessProfile(corners []Corner) (profile [5]float64) {
	for i := range corners {
		var turn float64
		for m, c := range corners[i:min(i+len(profile), len(corners))] {
			if turn += c.Theta; math.Abs(turn) > math.Pi/2+tolerance {
				profile[m]++
			}
		}
	}
	return profile
}

// CentralMoments are the centre of the absolute curvature (equation 15) and its
// second and third moments about that centre (equation 16), with arc length as a
// share of the path. A straight path has its centre halfway.
func CentralMoments(corners []Corner) (centre, second, third float64) {
	total := BendingEnergy(corners)
	if total == 0 {
		return 0.5, 0, 0
	}
	for _, c := range corners {
		centre += c.S * math.Abs(c.Theta) / total
	}
	for _, c := range corners {
		d := c.S - centre
		weighted := d * d * math.Abs(c.Theta) / total
		second, third = second+weighted, third+d*weighted
	}
	return centre, second, third
}
