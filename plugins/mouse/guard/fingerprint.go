package guard

import (
	"math"
	"sort"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
)

// Evidence is a replay when at least ReplayHits of its fingerprints, and at least
// ReplayShare of them, were seen before.
const (
	ReplayHits  = 7
	ReplayShare = 0.15
)

// Distinctive reports whether a curve has enough to it to be told from others.
// The other guards that take a curve's path want one that has.
func Distinctive(c *curve.Curve) bool {
	const leastPoints, leastPixels = 6, 40
	if len(c.Points) < leastPoints {
		return false
	}
	first, last := c.Points[0], c.Points[len(c.Points)-1]
	return first.To(last) >= leastPixels && last.T > first.T
}

// Fingerprints appends those of a distinctive curve. They hash where the pointer
// was at six moments, and how long the click took, in measures that stay the same
// when the curve is shifted, turned, mirrored, scaled or played at another speed.
//
// Each names a cell of a grid. The grids are offset, so that a replay that rounding
// has pushed over a line in one stays in its cell of another.
func Fingerprints(dst []uint64, c *curve.Curve) []uint64 {
	const grids, alongCell, acrossCell, holdCell = 4, 0.04, 0.03, 0.1
	first, last := c.Points[0], c.Points[len(c.Points)-1]
	chord := first.To(last)
	x, y := (last.X-first.X)/(chord*chord), (last.Y-first.Y)/(chord*chord)
	// Moments count from halfway. The pointer is fast there, so rounding barely moves it.
	half := timeOut(c.Points, chord/2)
	span := c.End.T - half + 1
	measures := append(make([]float64, 0, 13), math.Log(0.02+c.Hold/span)/holdCell)
	for _, moment := range [...]float64{-0.2, -0.08, 0.05, 0.12, 0.25, 0.5} {
		p := placeAt(c.Points, half+moment*span)
		dx, dy := p.X-first.X, p.Y-first.Y
		measures = append(measures, (dx*x+dy*y)/alongCell, math.Abs(dy*x-dx*y)/acrossCell)
	}
	for grid := range grids {
		h := digest(grid + 1)
		for _, m := range measures {
			h.add(m + (float64(grid)+0.5)/grids)
		}
		dst = append(dst, uint64(h))
	}
	return dst
}

// timeOut is when a path first gets so far from its start, as it must.
func timeOut(path []curve.Point, distance float64) float64 {
	i := 1
	for path[0].To(path[i]) < distance {
		i++
	}
	near, far := path[0].To(path[i-1]), path[0].To(path[i])
	return path[i-1].Towards(path[i], (distance-near)/(far-near)).T
}

// placeAt is where a path is at a time, or its nearer end.
func placeAt(path []curve.Point, t float64) curve.Point {
	i := sort.Search(len(path), func(i int) bool { return path[i].T > t })
	if i == 0 || i == len(path) {
		return path[max(i-1, 0)]
	}
	return path[i-1].Towards(path[i], (t-path[i-1].T)/(path[i].T-path[i-1].T))
}

// digest hashes the grid cells that a series of numbers fall in.
type digest uint64

func (d *digest) add(x float64) {
	*d = (*d ^ digest(math.Float64bits(math.Floor(x)))) * 0x9e3779b97f4a7c15
	*d ^= *d >> 32
}
