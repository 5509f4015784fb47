package guard

import (
	"encoding/binary"
	"hash/fnv"
	"math"

	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

// The replay rule. Each swipe has three fingerprints, so it takes three swipes
// or more to break it.
const (
	ReplayHits  = 9
	ReplayShare = 0.25
)

const grids = 3

// cells is how finely a shape is read, in cells to the chord, by the number of
// points that it has between its ends. Coarse cells survive rounding to pixels;
// with few points, only fine ones tell two swipes apart.
var cells = [...]float64{1: 100_000, 2: 400, 3: 110, 4: 70, 5: 50, 6: 34}

// point is a position in the frame of a swipe's chord, which runs from 0 to 1.
// It is the same however the swipe is shifted, turned or scaled.
type point struct{ along, across, ms float64 }

// shape returns the positions that a swipe passed through, without its rests.
func shape(s stroke.Stroke) []point {
	dx, dy := s.Chord()
	first, square := s.Points[0], dx*dx+dy*dy
	points := make([]point, 1, len(s.Points))
	for i, p := range s.Points[1:] {
		if before := s.Points[i]; p.X != before.X || p.Y != before.Y {
			x, y := p.X-first.X, p.Y-first.Y
			points = append(points, point{(x*dx + y*dy) / square, (y*dx - x*dy) / square, p.T - first.T})
		}
	}
	return points
}

// Fingerprints returns those of a swipe. They come from its shape alone, so they
// also survive mirroring, a new pace, and a new order of swipes.
func Fingerprints(s stroke.Stroke) []uint64 {
	points := shape(s)
	inner := min(len(points)-2, len(cells)-1)
	if inner < 1 {
		return nil
	}
	fingerprints := make([]uint64, grids)
	for grid := range fingerprints {
		// A value on the edge of one grid's cell is well inside the others'.
		offset := (float64(grid) + 0.37) / grids
		data := binary.AppendVarint(append(make([]byte, 0, 64), byte(grid)), int64(len(points)))
		for i := range inner {
			p := points[(i+1)*(len(points)-1)/(inner+1)]
			data = binary.AppendVarint(data, int64(math.Floor(p.along*cells[inner]+offset)))
			data = binary.AppendVarint(data, int64(math.Abs(p.across)*cells[inner]+offset))
		}
		hash := fnv.New64a()
		hash.Write(data)
		fingerprints[grid] = hash.Sum64()
	}
	return fingerprints
}
