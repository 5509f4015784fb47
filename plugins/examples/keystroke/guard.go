package main

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"github.com/tacit-auth/tacit/plugins/examples/keystroke/rhythm"
)

const (
	// A fingerprint is the times of this many strokes in a row, in steps of grainMs.
	run, grainMs = 4, 4
	// No person holds this many keys in a row to within evenMs of the one before.
	evenRun, evenMs = 15, 3
)

// guard tells a person's honest typing from a script's, or from a replay.
type guard struct {
	Times    []float64
	LastHold float64
	Even     int
	Invalid  string
}

// fingerprint appends the one that a stroke ends, if it ends any.
func (g *guard) fingerprint(to []uint64, s rhythm.Stroke) []uint64 {
	g.Times = append(g.Times, math.Round(s.Hold/grainMs), math.Round(s.Flight/grainMs))
	if len(g.Times) < 2*run {
		return to
	}
	hash := fnv.New64a()
	fmt.Fprint(hash, g.Times)
	g.Times = g.Times[len(g.Times)-2*run+2:]
	return append(to, hash.Sum64())
}

func (g *guard) watch(s rhythm.Stroke) {
	if g.Even++; math.Abs(s.Hold-g.LastHold) > evenMs {
		g.Even = 0
	}
	if g.LastHold = s.Hold; g.Even >= evenRun {
		g.Invalid = "a script: every key is held equally long"
	}
}

// follow refuses a key that the page would not have sent.
func (g *guard) follow(s rhythm.Stroke, phrase string) {
	key := strings.TrimPrefix(s.Key, "numpad")
	inPhrase := len(key) == 1 && strings.Contains(strings.ToLower(phrase), key)
	if !inPhrase && !slices.Contains([]string{"spacebar", "shift", "rshift", "capslock", "typo"}, key) {
		g.Invalid = "the keys are not those of the phrase"
	}
}
