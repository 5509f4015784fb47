package task

import (
	"math"

	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// MaxPiece is the most events that one call may bring. The page reports at most
// 500 movements a second, and calls at least every few seconds.
const MaxPiece = 20_000

// Stream is how far the answer to one task has come.
type Stream struct {
	Events int `json:"events"`
	// EndMs is the time of the last event, counted from when the task was shown.
	EndMs float64 `json:"end_ms"`
}

// Extend checks the next piece, and returns the stream with it. It refuses to
// grow past limit events.
func (s Stream) Extend(piece sdk.Events, limit int) (Stream, error) {
	s.Events += piece.Len()
	switch {
	case piece.Len() == 0:
		return s, refusal.New("The evidence is empty.")
	case piece.Len() > MaxPiece:
		return s, refusal.New("The evidence has %d events, and one call may bring %d.", piece.Len(), MaxPiece)
	case s.Events > limit:
		return s, refusal.New("One task may bring %d events, and this is more.", limit)
	case piece.Len() != len(piece.Mouse):
		return s, refusal.New("This task is answered with mouse events alone.")
	}
	if err := piece.Validate(); err != nil {
		return s, refusal.New("The evidence is malformed: %v.", err)
	}
	for i, event := range piece.Mouse {
		// Otherwise any amount of movement would fit into the time allowed.
		if event.T < s.EndMs {
			return s, refusal.New("The evidence is malformed: event %d goes back in time.", i+1)
		}
		if max(math.Abs(event.X), math.Abs(event.Y)) > 2*maxSide {
			return s, refusal.New("The evidence is malformed: event %d is off any screen.", i+1)
		}
		s.EndMs = event.T
	}
	return s, nil
}
