package challenge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// steps is more than anyone clicks or swipes within the time limit.
const steps = 120

// try is one showing of the task.
type try struct {
	ID       string    `json:"id"`
	SourceID string    `json:"source_id"`
	Shown    time.Time `json:"shown"`
	Ended    bool      `json:"ended"`
	Task     sdk.Task  `json:"task"`
	// Basis names the profiles that it is scored against, as they were when it began.
	Basis    string             `json:"basis"`
	Stream   task.Stream        `json:"stream"`
	Progress []scoring.Progress `json:"progress"`
	Fused    fusion.Fused       `json:"fused"`
	// Events are kept, encoded, for as long as a fallback factor could vouch for them.
	Events []byte `json:"events,omitempty"`
}

func (t *try) running() bool { return t != nil && !t.Ended }

// Start charges a try and returns its task.
func (c *Challenges) Start(ctx context.Context, token string, caller pairing.Caller, area task.Area) (View, error) {
	if err := area.Check(); err != nil {
		return View{}, err
	}
	var source store.Source
	if err := c.transact(ctx, c.Store.Read, token, caller, func(v *visit) (err error) {
		if err := v.expect(caller, Ready, Code); err != nil {
			return err
		}
		if v.Why != "" && v.Why != Unsure {
			return refusal.OutOfTurn
		}
		source, err = v.source()
		return err
	}); err != nil {
		return View{}, err
	}
	outage := c.Profiles.Refresh(ctx, source)
	if outage != nil && !errors.Is(outage, profile.ErrUnavailable) {
		return View{}, outage
	}

	var shown *task.Shown
	view, err := c.update(ctx, token, caller, func(v *visit) error {
		if err := v.assess(); err != nil || v.Why != "" {
			return err
		}
		v.Try = &try{ID: store.NewID(), SourceID: source.ID, Shown: v.tx.Now, Fused: fusion.Fused{Outcome: fusion.Unsure}}
		p, err := v.panel()
		if err != nil {
			return err
		}
		if p.Outdated {
			v.Try.Fused.Outcome = fusion.Unavailable
			return v.endTry(fmt.Sprintf("a profile could not be rebuilt: %v", outage))
		}
		v.Try.Task, v.Try.Basis = c.Tasks(task.For(v.Kind), area, steps), p.Basis
		shown = &task.Shown{Task: v.Try.Task, LimitMs: scoring.TimeLimit.Milliseconds()}
		if err := v.tx.SaveTry(store.Try{ID: v.Try.ID, SourceID: source.ID}); err != nil {
			return err
		}
		return v.record(audit.Record{Event: audit.TaskShown, Source: source.ID, Reason: "a try was charged"})
	})
	view.Task = shown
	return view, err
}

// abandonTry ends a running try on the evidence so far, which has not decided.
func (v *visit) abandonTry(reason string) error {
	if !v.Try.running() {
		return nil
	}
	return v.endTry(reason)
}

// endTry acts on the try's last verdict.
func (v *visit) endTry(reason string) error {
	t := v.Try
	t.Ended, t.Task = true, sdk.Task{}
	for i := range t.Progress {
		t.Progress[i].States, t.Progress[i].Fingerprints = nil, nil
	}
	if t.Fused.Outcome != fusion.Unsure {
		t.Events = nil
	}
	if err := v.record(audit.Record{Event: audit.Judged, Source: t.SourceID, Behaviour: &t.Fused, Reason: reason}); err != nil {
		return err
	}
	if err := v.tx.TrimFingerprints(v.user.ID); err != nil {
		return err
	}
	if t.Fused.Outcome != fusion.Match {
		v.Why = Why(t.Fused.Outcome)
		return nil
	}
	// RFC 8176 has no value for behaviour, and behaviour never earns "mfa".
	v.pass(Proof{Method: Behaviour, AMR: []string{"swk", "rba"}})
	return v.tx.RefundTry(t.ID)
}
