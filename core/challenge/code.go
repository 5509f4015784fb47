package challenge

import (
	"context"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// UseCode takes a fallback factor in the browser. With teach, passing also opens
// an enrolment window there.
func (c *Challenges) UseCode(ctx context.Context, token string, caller pairing.Caller, code string, teach bool) (View, error) {
	var vouched *try
	var p panel
	var now time.Time
	view, err := c.update(ctx, token, caller, func(v *visit) error {
		if err := v.expect(caller, Ready, Task, Code); err != nil {
			return err
		}
		if err := v.abandonTry("the person chose a code"); err != nil {
			return err
		}
		kind, err := v.checkCodeInBrowser(code)
		if kind == "" {
			return err
		}
		if v.Try != nil && v.Try.Events != nil && !teach {
			vouched, now = v.Try, v.tx.Now
			if p, err = v.panel(); err != nil {
				return err
			}
		}
		v.pass(Method(kind))
		if teach || v.Purpose == Teach {
			v.Window, err = enrolment.OpenWindow(v.tx, v.user, v.Device, v.Kind)
		}
		return err
	})
	if err == nil && vouched != nil && vouched.Basis == p.basis {
		if err := c.learn(ctx, vouched, p, now); err != nil {
			c.Log.Warn("a profile did not learn from a confirmed challenge", "error", err)
		}
	}
	return view, err
}

// learn updates the best-fitting profiles from a try that ended unsure. A
// mismatch teaches nothing, even when a code follows it: the owner may only
// have taken the mouse back.
func (c *Challenges) learn(ctx context.Context, t *try, p panel, now time.Time) error {
	var events sdk.Events
	if err := events.UnmarshalBinary(t.Events); err != nil {
		return err
	}
	for i, progress := range t.Progress {
		if progress.Part.Status != fusion.Scored {
			continue
		}
		if err := c.Profiles.Learn(ctx, p.judges[i].Plugin, p.profiles[i][progress.Best], events, now); err != nil {
			return err
		}
	}
	return nil
}

// checkCodeInBrowser is checkCode for a code typed on the page. Passing pairs
// the browser, and clears its tries with their negative evidence.
func (v *visit) checkCodeInBrowser(code string) (factor.Kind, error) {
	kind, err := v.checkCode(code, "in the browser")
	if kind == "" || err != nil {
		return "", err
	}
	source, err := pairing.Pair(v.tx, v.user, v.Device, v.Kind)
	if err == nil {
		err = v.tx.ClearTries(source.ID)
	}
	if err != nil {
		return "", err
	}
	return kind, nil
}

// checkCode returns the kind of factor that passed. If none did, it sets the problem.
func (v *visit) checkCode(code, where string) (factor.Kind, error) {
	result, err := factor.Check(v.tx, v.user.ID, code)
	if err != nil {
		return "", err
	}
	if v.problem = result.Refusal; v.problem != "" {
		return "", v.record(audit.Record{Event: audit.Failed, Reason: where + ": " + v.problem})
	}
	return result.Kind, v.record(audit.Record{Event: audit.Passed, Reason: "a " + string(result.Kind) + " passed " + where})
}
