package curve

import "math"

// Redraw returns the curve as another set-up would have reported it: at the
// given share of its size, in whole pixels and, unless step is 0, polled every
// step milliseconds. The first poll comes phase, from 0 to 1, of a step late.
func (c *Curve) Redraw(size, step, phase float64) Curve {
	scale := func(p Point) Point { return Point{p.T, math.Round(p.X * size), math.Round(p.Y * size)} }
	redrawn := *c
	redrawn.From, redrawn.End, redrawn.Slip = scale(c.From), scale(c.End), math.Round(c.Slip*size)
	path := c.Points
	if step > 0 && len(path) > 1 {
		start := Point{path[0].T - (1-phase)*step, c.From.X, c.From.Y}
		path = Resample(nil, append([]Point{start}, path...), step)[1:]
	}
	redrawn.Points = make([]Point, 0, len(path))
	last := redrawn.From
	for _, p := range path {
		if p = scale(p); p.X != last.X || p.Y != last.Y {
			redrawn.Points, last = append(redrawn.Points, p), p
		}
	}
	return redrawn
}
