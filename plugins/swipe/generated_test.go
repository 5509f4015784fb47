package swipe_test

import (
	"testing"

	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe/swipetest"
)

func TestGeneratedOwnersMatchAndOthersDoNot(t *testing.T) {
	p := configured(t, "")
	for seed := range uint64(12) {
		person, template := owner(t, p, seed)
		task := &sdk.Task{Swipes: swipetest.Directions(100+seed, 25)}
		own := score(t, p, template, task, generated(person, task.Swipes))
		other := score(t, p, template, task, generated(swipetest.NewPerson(seed+1), task.Swipes))
		if own.Ratio < matchAt || own.Invalid != "" || other.Ratio >= matchAt {
			t.Errorf("person %d: the owner got %.1f %q, and the next person %.1f", seed, own.Ratio, own.Invalid, other.Ratio)
		}
	}
}
