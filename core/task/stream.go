package task

import (
	"math"
	"slices"

	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// MaxPiece is the most events that one call may bring. The page reports at most
// 500 movements a second, and calls long before it has this many.
const MaxPiece = 20_000

// Stream is how far the answer to one task has come. Its times are those of the
// last events, counted from when the task was shown.
type Stream struct {
	Events    int     `json:"events"`
	PointerMs float64 `json:"pointer_ms"`
	MotionMs  float64 `json:"motion_ms"`
}

// EndMs is the time of the last event.
func (s Stream) EndMs() float64 { return max(s.PointerMs, s.MotionMs) }

// Extend checks the next piece, and returns the stream with it. It refuses to
// grow past limit events.
func (s Stream) Extend(kind sdk.CaptureKind, piece sdk.Events, limit int) (Stream, error) {
	expected := len(piece.Mouse)
	if kind == sdk.Touchscreen {
		expected = len(piece.Touch) + len(piece.Motion)
	}
	s.Events += piece.Len()
	switch {
	case piece.Len() == 0:
		return s, refusal.New("The evidence is empty.")
	case piece.Len() > MaxPiece:
		return s, refusal.New("The evidence has %d events, and one call may bring %d.", piece.Len(), MaxPiece)
	case s.Events > limit:
		return s, refusal.New("One task may bring %d events, and this is more.", limit)
	case piece.Len() != expected:
		return s, refusal.New("The evidence has events that a %s does not make.", kind)
	}
	if err := piece.Validate(); err != nil {
		return s, refusal.New("The evidence is malformed: %v.", err)
	}

	fault := ""
	// If time could step back, any amount of movement would fit into the time allowed.
	step := func(clock *float64, t, x, y float64) {
		if t < *clock {
			fault = "goes back in time"
		} else if max(math.Abs(x), math.Abs(y)) > 2*maxSide {
			fault = "is off any screen"
		}
		*clock = t
	}
	for _, e := range piece.Mouse {
		step(&s.PointerMs, e.T, e.X, e.Y)
	}
	for _, e := range piece.Touch {
		step(&s.PointerMs, e.T, e.X, e.Y)
	}
	for _, e := range piece.Motion {
		step(&s.MotionMs, e.T, 0, 0)
	}
	if fault != "" {
		return s, refusal.New("The evidence is malformed: an event %s.", fault)
	}
	return s, nil
}

// Until returns the events up to a time. It reuses the memory of piece.
func Until(piece sdk.Events, ms float64) sdk.Events {
	return sdk.Events{
		Mouse:  slices.DeleteFunc(piece.Mouse, func(e sdk.MouseEvent) bool { return e.T > ms }),
		Touch:  slices.DeleteFunc(piece.Touch, func(e sdk.TouchEvent) bool { return e.T > ms }),
		Motion: slices.DeleteFunc(piece.Motion, func(e sdk.MotionEvent) bool { return e.T > ms }),
	}
}
