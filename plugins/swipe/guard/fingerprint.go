package guard

import (
	"encoding/binary"
	"hash/fnv"
	"math"

	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

// The replay rule. Each swipe has three fingerprints or six, so one swipe that is
// like an earlier one by chance does not break it.
const (
	ReplayHits  = 9
	ReplayShare = 0.25
)

const (
	grids = 3
	// unevenGaps is how many different gaps between events a steady timer does not give.
	unevenGaps  = 3
	coarseCells = 10
)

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

// Fingerprints returns those of a swipe. Three come from its shape alone, so they
// also survive mirroring, a new pace, and a new order of swipes. Rounding to pixels
// can wipe out a short flick's shape, so three more join its timing, if that is
// uneven enough to tell swipes apart, to a coarser shape.
func Fingerprints(s stroke.Stroke) []uint64 {
	points := shape(s)
	inner := min(len(points)-2, len(cells)-1)
	if inner < 1 {
		return nil
	}
	fingerprints := onGrids(binary.AppendVarint(nil, int64(len(points))), points, inner, cells[inner])
	var timing []byte
	gaps := map[int64]bool{}
	for i, p := range s.Points[1:] {
		gap := int64(math.Round(p.T - s.Points[i].T))
		timing, gaps[gap] = binary.AppendVarint(timing, gap), true
	}
	if len(gaps) >= unevenGaps && inner >= 2 {
		fingerprints = append(fingerprints, onGrids(timing, points, 2, coarseCells)...)
	}
	return fingerprints
}

func onGrids(prefix []byte, points []point, inner int, cells float64) []uint64 {
	fingerprints := make([]uint64, grids)
	for grid := range fingerprints {
		// A value on the edge of one grid's cell is well inside the others'.
		offset := (float64(grid) + 0.37) / grids
		data := append(append(make([]byte, 0, 64), byte(grid)), prefix...)
		for i := range inner {
			p := points[(i+1)*(len(points)-1)/(inner+1)]
			data = binary.AppendVarint(data, int64(math.Floor(p.along*cells+offset)))
			data = binary.AppendVarint(data, int64(math.Abs(p.across)*cells+offset))
		}
		hash := fnv.New64a()
		hash.Write(data)
		fingerprints[grid] = hash.Sum64()
	}
	return fingerprints
}
