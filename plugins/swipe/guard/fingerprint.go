package guard

import (
	"encoding/binary"
	"hash/fnv"
	"math"

	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

// The replay rule. Rounding to pixels can leave a replay a third of its fingerprints,
// so the share is low. A swipe that is like an earlier one by chance shares a few.
const (
	ReplayHits  = 8
	ReplayShare = 0.06
)

const (
	shapeGrids, timingGrids = 6, 3
	// unevenGaps is how many different gaps between events a steady timer does not give.
	unevenGaps = 3
)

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

// Fingerprints returns those of a swipe. Some come from its shape alone, so they also
// survive mirroring, a new pace, and a new order of swipes. If its timing is uneven
// enough to tell swipes apart, others join that to a coarser shape, which rounding seldom spoils.
//
// The more points a swipe has, or the more different gaps, the coarser its cells can
// be before fresh swipes share them. The sizes were chosen on the training subjects.
func Fingerprints(s stroke.Stroke) []uint64 {
	points := shape(s)
	inner := len(points) - 2
	if inner < 1 {
		return nil
	}
	shapes := grid{read: min(inner, 8), cells: 28 + 130/(float64(inner)-0.8), offsets: shapeGrids}
	if inner <= 2 { // Such cells are finer than pixels, so more of them would only thin out a replay's hits.
		shapes.offsets /= 2
	}
	if inner == 1 {
		shapes.cells = 100_000
	}
	fingerprints := shapes.hash(binary.AppendVarint(nil, int64(inner)), points)

	var timing []byte
	gaps := map[int64]bool{}
	for i, p := range s.Points[1:] {
		gap := int64(math.Round(p.T - s.Points[i].T))
		timing, gaps[gap] = binary.AppendVarint(timing, gap), true
	}
	if len(gaps) < unevenGaps || inner < 2 {
		return fingerprints
	}
	return append(fingerprints, grid{read: 2, cells: max(8, 100/float64(len(gaps))), offsets: timingGrids}.hash(timing, points)...)
}

// grid says how to read a shape: at how many of its inner points, in how many cells
// to the chord, and at how many offsets. What rounding pushes over a line at one
// offset stays in its cell at another.
type grid struct {
	read, offsets int
	cells         float64
}

// hash returns a fingerprint for each offset.
func (g grid) hash(prefix []byte, points []point) []uint64 {
	fingerprints := make([]uint64, g.offsets)
	for i := range fingerprints {
		data := append(append(make([]byte, 0, 64), byte(i)), prefix...)
		offset := (float64(i) + 0.37) / float64(g.offsets)
		for k := range g.read {
			p := points[(k+1)*(len(points)-1)/(g.read+1)]
			for _, x := range [...]float64{p.along, math.Abs(p.across)} {
				data = binary.AppendVarint(data, int64(math.Floor(x*g.cells+offset)))
				offset += math.Phi // so that the values near zero do not all meet a line at once
			}
		}
		hash := fnv.New64a()
		hash.Write(data)
		fingerprints[i] = hash.Sum64()
	}
	return fingerprints
}
