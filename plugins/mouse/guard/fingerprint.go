package guard

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
)

// Evidence is a replay when at least ReplayHits of its fingerprints, and at least
// ReplayShare of them, were seen before.
const (
	ReplayHits  = 7
	ReplayShare = 0.15
)

// marks is the number of places at which an outline follows a path.
const marks = 7

// Outline is what is left of a path without its position, direction and size:
// where and when it passed evenly spaced marks.
type Outline struct {
	// Across is the distance from the chord, as a share of the path's length.
	Across [marks]float32
	// Ms is the time since the first mark.
	Ms [marks]float32
}

// Trace returns the outline of a curve, unless that is too small to be told
// from others.
func Trace(c *curve.Curve) (o Outline, distinctive bool) {
	const leastPixels = 40
	if !c.Travels() {
		return o, false
	}
	first, last := c.Points[0], c.Points[len(c.Points)-1]
	chord, length := first.To(last), curve.Length(c.Points)
	if chord < leastPixels {
		return o, false
	}
	var mark int
	var walked, start float64
	for i := 1; i < len(c.Points) && mark < marks; i++ {
		step := c.Points[i-1].To(c.Points[i])
		for ; mark < marks; mark++ {
			left := (float64(mark)+0.6)/(marks+0.2)*length - walked
			if left > step {
				break
			}
			p := c.Points[i-1].Towards(c.Points[i], left/step)
			if mark == 0 {
				start = p.T
			}
			o.Across[mark] = float32(((p.Y-first.Y)*(last.X-first.X) - (p.X-first.X)*(last.Y-first.Y)) / chord / length)
			o.Ms[mark] = float32(p.T - start)
		}
		walked += step
	}
	return o, true
}

// Fingerprints appends those of a curve with this outline.
func (o *Outline) Fingerprints(dst []uint64, c *curve.Curve) []uint64 {
	for grid := range 4 {
		h := digest(grid + 1)
		shift := float64(grid)/4 + 0.125
		for m := range marks {
			h.add(math.Abs(float64(o.Across[m]))/0.02 + shift)
			if m%2 == 0 {
				h.add(float64(o.Ms[m])/16 + shift)
			}
		}
		h.add((c.End.T-c.From.T)/32 + shift)
		dst = append(dst, uint64(h))
	}
	return dst
}

// digest hashes the grid cells that a series of numbers fall in.
type digest uint64

func (d *digest) add(x float64) {
	*d = (*d ^ digest(math.Float64bits(math.Floor(x)))) * 0x9e3779b97f4a7c15
	*d ^= *d >> 32
}
