package swipe_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tacit-auth/tacit/plugins/internal/blob"
	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe"
	"github.com/tacit-auth/tacit/plugins/swipe/matcher"
	"github.com/tacit-auth/tacit/plugins/swipe/swipetest"
)

// body strips a blob's checksum. The targets put a right one back, or they would test nothing else.
func body(packed []byte) []byte { return packed[len(blob.Pack("")):] }

func failsOrIsFinite(t *testing.T, p sdk.Plugin, req sdk.ScoreRequest) {
	t.Helper()
	got, err := p.Score(t.Context(), req)
	total := got.Ratio + got.Evidence
	for _, window := range got.Windows {
		total += window.Ratio
	}
	if err == nil && (math.IsNaN(total) || math.IsInf(total, 0) || got.Evidence < 0) {
		t.Errorf("got %v from %v swipes, with windows %v", got.Ratio, got.Evidence, got.Windows)
	}
}

func FuzzTemplate(f *testing.F) {
	person := swipetest.NewPerson(1)
	directions := []sdk.Direction{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}
	var plugins []*swipe.Plugin
	for i, backend := range matcher.Backends {
		plugins = append(plugins, configured(f, fmt.Sprintf("backend = %q", backend)))
		f.Add(uint8(i), body(enrol(f, plugins[i], generated(person, directions)).Template))
	}
	events := generated(person, directions)
	f.Fuzz(func(t *testing.T, backend uint8, template []byte) {
		p := plugins[int(backend)%len(plugins)]
		label, _ := p.Labels()
		failsOrIsFinite(t, p, sdk.ScoreRequest{Template: blob.Pack(label, template), Events: events})
	})
}

func FuzzState(f *testing.F) {
	p, person := configured(f, motionModel), swipetest.NewPerson(1)
	template := enrol(f, p, withMotion(person, generated(person, swipetest.Directions(1, 40)))).Template
	task := &sdk.Task{Swipes: swipetest.Directions(2, 12)}
	events := withMotion(person, generated(person, task.Swipes))
	f.Add(body(looks(f, p, template, task, sdk.Events{Touch: events.Touch[:3], Motion: events.Motion[:6]}, sdk.Events{})[0].State))
	_, label := p.Labels()
	f.Fuzz(func(t *testing.T, state []byte) {
		rest := sdk.Events{Touch: events.Touch[3:], Motion: events.Motion[6:]}
		failsOrIsFinite(t, p, sdk.ScoreRequest{Template: template, State: blob.Pack(label, state), Task: task, Events: rest, Last: true})
	})
}

// Any events that the SDK lets through are scored.
func FuzzEvents(f *testing.F) {
	p := configured(f, "")
	_, template := owner(f, p, 1)
	f.Add([]byte{1, 0, 200, 200, 0, 20, 150, 210, 0, 20, 120, 200, 2, 20, 50, 220}, 256.0, 400.0, 1.0)
	f.Fuzz(func(t *testing.T, data []byte, width, height, scale float64) {
		var events sdk.Events
		for clock := 0.0; len(data) >= 4; data = data[4:] {
			clock += float64(int8(data[1])) * scale // the clock may step back
			events.Touch = append(events.Touch, sdk.TouchEvent{
				Action: sdk.Move + sdk.Action(data[0]%3), T: clock, X: float64(data[2]) * width / 256, Y: float64(data[3]) * height / 256,
				Width: width, Height: height,
			})
		}
		if events.Validate() == nil {
			if got := score(t, p, template, nil, events); math.IsNaN(got.Ratio) {
				t.Error("the ratio is not a number")
			}
			_, _ = p.Enrol(t.Context(), sdk.EnrolRequest{Owner: []sdk.Events{events}})
		}
	})
}
