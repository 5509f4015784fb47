package swipe_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
	"github.com/tacit-auth/tacit/plugins/swipe/swipetest"
)

var (
	matchAt = fusion.Default.MatchAt()
	// folder holds ONNX Runtime.
	folder string
)

func TestMain(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "swipe"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	if out, err := exec.Command("../../scripts/onnxruntime.sh", folder).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func runtimeSetting() string {
	return fmt.Sprintf("runtime = %q\n", filepath.Join(folder, network.RuntimeFile))
}

func configured(t testing.TB, settings string) *swipe.Plugin {
	t.Helper()
	p := &swipe.Plugin{}
	if err := p.Configure(t.Context(), runtimeSetting()+settings); err != nil {
		t.Fatal(err)
	}
	return p
}

// generated is the answer of a generated person.
func generated(person *swipetest.Person, directions []sdk.Direction) sdk.Events {
	return sdk.Events{Touch: person.Swipes(directions, swipetest.Phone)}
}

func enrol(t testing.TB, p sdk.Plugin, recordings ...sdk.Events) sdk.Enrolment {
	t.Helper()
	enrolment, err := p.Enrol(t.Context(), sdk.EnrolRequest{CaptureKind: sdk.Touchscreen, Owner: recordings})
	if err != nil {
		t.Fatal(err)
	}
	return enrolment
}

// owner returns a generated person, and their template.
func owner(t testing.TB, p sdk.Plugin, seed uint64) (*swipetest.Person, []byte) {
	t.Helper()
	person := swipetest.NewPerson(seed)
	return person, enrol(t, p, generated(person, swipetest.Directions(seed, 120))).Template
}

// looks scores the pieces as one stream, and returns every answer.
func looks(t testing.TB, p sdk.Plugin, template []byte, task *sdk.Task, pieces ...sdk.Events) []sdk.Score {
	t.Helper()
	var scores []sdk.Score
	var state []byte
	for i, piece := range pieces {
		score, err := p.Score(t.Context(), sdk.ScoreRequest{
			Template: template, State: state, CaptureKind: sdk.Touchscreen, Task: task, Events: piece, Last: i == len(pieces)-1,
		})
		if err != nil {
			t.Fatal(err)
		}
		scores, state = append(scores, score), score.State
	}
	return scores
}

func score(t testing.TB, p sdk.Plugin, template []byte, task *sdk.Task, events sdk.Events) sdk.Score {
	t.Helper()
	return looks(t, p, template, task, events)[0]
}

// byStroke cuts after each up, as a challenge does.
func byStroke(events sdk.Events) []sdk.Events {
	var pieces []sdk.Events
	start := 0
	for i, event := range events.Touch {
		if event.Action == sdk.Up {
			pieces, start = append(pieces, sdk.Events{Touch: events.Touch[start : i+1]}), i+1
		}
	}
	return pieces
}
