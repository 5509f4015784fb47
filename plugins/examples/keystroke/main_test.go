package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/sdk/plugintest"
)

func TestItConforms(t *testing.T) { plugintest.Run(t, plugintest.Build(t, ".")) }

// typing generates entries of a text, with times that vary about a hold and a flight.
func typing(seed uint64, text string, entries int, holdMs, flightMs, spread float64) (events sdk.Events) {
	random, now := rand.New(rand.NewPCG(seed, 1)), 0.0
	for _, key := range strings.Split(strings.Repeat(text, entries), "") {
		up := now + holdMs*math.Exp(spread*random.NormFloat64())
		events.Key = append(events.Key, sdk.KeyEvent{T: now, Key: key, Action: sdk.Down}, sdk.KeyEvent{T: up, Key: key, Action: sdk.Up})
		now += flightMs * math.Exp(spread*random.NormFloat64())
	}
	return events
}

const phrase = "sevenottersswimtoharbour730519482671sevenotter"

func enrolled(t testing.TB) (*plugin, sdk.Enrolment) {
	p := new(plugin)
	if err := p.Configure(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	enrolment, err := p.Enrol(t.Context(), sdk.EnrolRequest{Owner: []sdk.Events{typing(1, phrase, 6, 60, 170, 0.1)}})
	if err != nil {
		t.Fatal(err)
	}
	return p, enrolment
}

func TestItTellsGeneratedTypistsScriptsAndReplaysApart(t *testing.T) {
	p, enrolment := enrolled(t)
	score := func(events sdk.Events) (s sdk.Score, replayed int) {
		s, err := p.Score(t.Context(), sdk.ScoreRequest{Template: enrolment.Template, Task: &sdk.Task{}, Events: events})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range s.Fingerprints {
			if slices.Contains(enrolment.Fingerprints, f) {
				replayed++
			}
		}
		return s, replayed
	}
	if s, replayed := score(typing(2, phrase, 1, 60, 170, 0.1)); s.Ratio < 2 || s.Invalid != "" || replayed > 0 {
		t.Errorf("the owner: %+v, with %d fingerprints seen before", s, replayed)
	}
	if s, _ := score(typing(3, phrase, 1, 110, 260, 0.1)); s.Ratio > -2 || s.Invalid != "" {
		t.Errorf("someone slower: %+v", s)
	}
	if s, replayed := score(typing(1, phrase, 1, 60, 170, 0.1)); replayed != len(s.Fingerprints) || replayed < 40 {
		t.Errorf("a replay repeats %d of %d fingerprints", replayed, len(s.Fingerprints))
	}
	if s, _ := score(typing(4, phrase, 1, 60, 170, 0)); !strings.Contains(s.Invalid, "script") {
		t.Errorf("a script: %+v", s)
	}
	if s, _ := score(typing(5, "xyz", 15, 60, 170, 0.1)); !strings.Contains(s.Invalid, "phrase") {
		t.Errorf("another text: %+v", s)
	}
}

func TestAPhraseCannotCarryMarkup(t *testing.T) {
	if err := new(plugin).Configure(t.Context(), "phrase = 'a<script>"+strings.Repeat("a", 50)+"'"); err == nil {
		t.Error("it was taken")
	}
}

func FuzzAnyStateIsScoredOrRefused(f *testing.F) {
	p, enrolment := enrolled(f)
	req := sdk.ScoreRequest{Template: enrolment.Template, Events: typing(2, phrase, 1, 60, 170, 0.1)}
	first, _ := p.Score(f.Context(), req)
	f.Add(first.State)
	f.Fuzz(func(t *testing.T, state []byte) {
		req.State = state
		_, _ = p.Score(t.Context(), req) // It must not panic.
	})
}
