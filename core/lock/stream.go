package lock

import (
	"context"
	"slices"
	"time"

	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	// Lapse is how long trust outlasts the last movement.
	Lapse = time.Minute
	// lease is how much further activity a match covers.
	lease = time.Minute
	// longestTest gives up on a match, so that old movement cannot help a later one.
	longestTest = 3 * time.Minute

	// ActiveGap is the longest gap between two events that counts as active time.
	ActiveGap = 5 * time.Second
)

// Gap returns the time between two events. A clock that steps back takes none.
func Gap(fromMs, toMs float64) time.Duration {
	return time.Duration(min(max(toMs-fromMs, 0), float64(time.Hour.Milliseconds())) * float64(time.Millisecond))
}

// Stream is what one source's free use has shown so far. Its zero value is the
// start, and it can be stored as JSON between pieces.
type Stream struct {
	// Whole is one unbroken stream, whose windows feed each judge's Doubt.
	Whole []scoring.Progress `json:"whole"`
	Doubt []float64          `json:"doubt"`
	// Recent is the movement since the last match, which must match by itself.
	Recent []scoring.Progress `json:"recent"`
	// Tested is the active time in Recent, and Covered what is left of the last match's lease.
	Tested  time.Duration `json:"tested"`
	Covered time.Duration `json:"covered"`
}

// Piece is the next few seconds of a stream.
type Piece struct {
	Kind   sdk.CaptureKind
	Events sdk.Events
	// Idle is the time before its first event, and Active the active time that it adds.
	Idle, Active time.Duration
	Rule         Rule
	// Rates are those for trust. Without them the stream is judged for alarms alone.
	Rates fusion.Rates
	// AnyKind lets a match count on a capture kind that no calibration covers.
	AnyKind bool
}

// Trusted reports whether recent movement has matched. That lapses [Lapse] after the last.
func (s *Stream) Trusted() bool { return s.Covered > 0 }

// Distrust ends trust, and forgets the movement that might have led to more.
func (s *Stream) Distrust() { s.Recent, s.Tested, s.Covered = nil, 0, 0 }

// Feed judges a piece. For an alarm it returns the evidence that raised it.
func (s *Stream) Feed(ctx context.Context, judges []scoring.Judge, piece Piece) (alarm *fusion.Fused) {
	alarm, failed := s.weigh(ctx, judges, piece)
	if alarm != nil || failed || piece.Idle >= Lapse {
		s.Distrust()
	}
	if alarm == nil && !failed && piece.Rates != (fusion.Rates{}) {
		s.test(ctx, judges, piece)
	}
	return alarm
}

func look(ctx context.Context, judges []scoring.Judge, before []scoring.Progress, piece Piece) []scoring.Progress {
	// Free use answers no task, so nothing looks for replays in it.
	judges = slices.Clone(judges)
	for i := range judges {
		judges[i].Seen = func(context.Context, []uint64) (int, error) { return 0, nil }
	}
	after := scoring.Look(ctx, judges, before, scoring.Piece{CaptureKind: piece.Kind, Events: piece.Events})
	for i := range after {
		after[i].Fingerprints = nil
	}
	return after
}

func (s *Stream) weigh(ctx context.Context, judges []scoring.Judge, piece Piece) (alarm *fusion.Fused, failed bool) {
	if len(s.Doubt) != len(judges) {
		s.Doubt = make([]float64, len(judges))
	}
	s.Whole = look(ctx, judges, s.Whole, piece)
	for i, progress := range s.Whole {
		part := progress.Part
		if part.Status == fusion.Failed || part.Status == fusion.Invalid {
			// The next piece starts a new stream, and the doubt stays.
			s.Whole[i], failed = scoring.Progress{}, true
			continue
		}
		for _, window := range progress.Windows {
			before, raised := s.Doubt[i], false
			if s.Doubt[i], raised = piece.Rule.Weigh(before, window.Ratio); raised {
				part.Ratio, part.Reasons = window.Ratio-before, []string{"summed over its last windows"}
				alarm = &fusion.Fused{Outcome: fusion.Mismatch, Ratio: part.Ratio, Parts: []fusion.Part{part}}
			}
		}
	}
	return alarm, failed
}

func (s *Stream) test(ctx context.Context, judges []scoring.Judge, piece Piece) {
	s.Recent, s.Tested, s.Covered = look(ctx, judges, s.Recent, piece), s.Tested+piece.Active, s.Covered-piece.Active
	parts := scoring.Parts(s.Recent)
	for i, part := range parts {
		if part.Status == fusion.Uncalibrated && piece.AnyKind {
			parts[i].Status = fusion.Scored
		}
	}
	switch outcome := fusion.Fuse(parts, 0, piece.Rates).Outcome; {
	case outcome == fusion.Match:
		s.Recent, s.Tested, s.Covered = nil, 0, lease
	case outcome != fusion.Unsure || s.Tested >= longestTest:
		s.Distrust()
	}
}
