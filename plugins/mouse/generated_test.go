package mouse_test

import (
	"math"
	"testing"

	"github.com/tacit-auth/tacit/plugins/mouse"
	"github.com/tacit-auth/tacit/plugins/mouse/mousetest"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

func TestGeneratedPeopleMatchThemselvesAlone(t *testing.T) {
	var p mouse.Plugin
	if err := p.Configure(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	for a := uint64(0); a < 8; a++ {
		owner := mousetest.NewPerson(a)
		e, _ := p.Enrol(t.Context(), sdk.EnrolRequest{Owner: []sdk.Events{{Mouse: owner.Click(sdk.MouseEvent{}, mousetest.Targets(1, 110))}}})
		var row []float64
		for b := uint64(0); b < 8; b++ {
			who := mousetest.NewPerson(b)
			if a == b {
				who = owner
			}
			task := &sdk.Task{Targets: mousetest.Targets(2+a, 120)}
			var at sdk.MouseEvent
			var s sdk.Score
			best := -99.0
			for i := 0; at.T < 28000 && s.Ratio > -3.9; i++ {
				events := who.Click(at, task.Targets[i:i+1])
				at = events[len(events)-1]
				s, _ = p.Score(t.Context(), sdk.ScoreRequest{Template: e.Template, State: s.State, Task: task, Events: sdk.Events{Mouse: events}})
				best = max(best, s.Ratio)
			}
			if (best >= 4.6) != (a == b) || s.Invalid != "" {
				t.Errorf("person %d reached %.1f against %d %s", b, best, a, s.Invalid)
			}
			row = append(row, math.Round(best))
		}
		t.Log(row)
	}
}
