package watch

import (
	"context"

	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/scoring"
)

// Rates are those of one test. A working day holds hundreds, so an owner may
// fail far fewer of them than of challenges.
var Rates = fusion.Rates{FalseAccept: 0.01, FalseMismatch: 0.0005}

// maxEvents ends a test that decides nothing.
const maxEvents = 30_000

// test feeds a piece to the running test, and returns its verdict if that is a
// mismatch. A test starts afresh as soon as it leans towards the owner, so hours
// of their work buy an intruder no time.
func (v *visit) test(ctx context.Context) *fusion.Fused {
	s := &v.ticket.State
	if s.Basis != v.panel.Basis {
		s.Basis, s.Progress, s.Events = v.panel.Basis, nil, 0
	}
	s.Progress = scoring.Look(ctx, v.panel.Judges, s.Progress, scoring.Piece{CaptureKind: v.Kind, Events: v.Events})
	s.Events += v.Events.Len()
	for i := range s.Progress {
		s.Progress[i].Fingerprints = nil
	}
	fused := fusion.Fuse(scoring.Parts(s.Progress), 0, Rates)
	if fused.Outcome == fusion.Mismatch {
		return &fused
	}
	if fused.Ratio > 0 || fused.Outcome == fusion.Unavailable || s.Events > maxEvents {
		s.Progress, s.Events = nil, 0
	}
	return nil
}
