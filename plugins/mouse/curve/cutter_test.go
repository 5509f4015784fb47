package curve

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

type events = []sdk.MouseEvent

// sweep is five moves of 20 pixels and 10 ms to the right, after a time and a place.
func sweep(t, x float64) (moves events) {
	for i := 1.0; i <= 5; i++ {
		moves = append(moves, sdk.MouseEvent{T: t + 10*i, X: x + 20*i, Y: 50, Action: sdk.Move})
	}
	return moves
}

func button(action sdk.Action, t, x float64) events {
	return events{{T: t, X: x, Y: 50, Action: action, Button: sdk.Left}}
}

func click(t, x float64) events { return append(button(sdk.Down, t, x), button(sdk.Up, t+80, x)...) }

func TestACurveEndsAtAButtonOrAPause(t *testing.T) {
	stray := func(x, y float64, action sdk.Action) events { return events{{T: 55, X: x, Y: y, Action: action}} }
	for name, c := range map[string]struct {
		parts []events
		// want has each curve's kind, points and hold.
		want string
	}{
		"a point-and-click":               {[]events{sweep(0, 0), click(100, 100)}, "click 5 80"},
		"a double click":                  {[]events{sweep(0, 0), click(100, 100), click(250, 100)}, "click 5 80, click 0 80"},
		"a brief rest ends nothing":       {[]events{sweep(0, 0), sweep(400, 100)}, "move 10 0"},
		"a pause ends a move":             {[]events{sweep(0, 0), sweep(600, 100)}, "move 5 0, move 5 0"},
		"a drag follows its approach":     {[]events{sweep(0, 0), button(sdk.Down, 100, 100), sweep(200, 100), button(sdk.Up, 400, 200)}, "click 5 0, drag 5 0"},
		"a lost release costs the hold":   {[]events{sweep(0, 0), button(sdk.Down, 100, 100), sweep(2000, 100), click(2100, 200)}, "click 5 0, click 5 80"},
		"a release without a press":       {[]events{sweep(0, 0), button(sdk.Up, 55, 100), sweep(60, 100)}, "move 10 0"},
		"a position of 65535 is no place": {[]events{sweep(0, 0), stray(65535, 65535, sdk.Move), sweep(60, 100)}, "move 10 0"},
		"nor is a lone one below zero":    {[]events{sweep(0, 0), stray(-1, -1, sdk.Move), sweep(60, 100)}, "move 10 0"},
		"nor is a wheel's":                {[]events{sweep(0, 0), stray(0, 0, sdk.Wheel), sweep(60, 100)}, "move 10 0"},
		"a screen to the left is real":    {[]events{sweep(0, -500)}, "move 4 0"},
		"a clock that wraps ends a curve": {[]events{sweep(1<<32, 0), sweep(0, 100)}, "move 5 0, move 5 0"},
	} {
		var got []string
		for _, curve := range All(slices.Concat(c.parts...)) {
			got = append(got, fmt.Sprint([]string{"move", "click", "drag"}[curve.Kind], " ", len(curve.Points), " ", curve.Hold))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestResamplingFollowsThePathInTime(t *testing.T) {
	got := Resample(nil, []Point{{0, 0, 0}, {20, 40, 0}, {20, 60, 0}, {45, 60, 50}}, 10)
	if want := []Point{{0, 0, 0}, {10, 30, 0}, {20, 60, 0}, {30, 60, 20}, {40, 60, 40}, {45, 60, 50}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEventsAlwaysLeaveASoundCutter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 2000 {
		var c Cutter
		var e sdk.MouseEvent
		for range 200 {
			e.T += []float64{0, 1, 3, 17, 17, 300, 900, -20, -1000}[rng.IntN(5+round%5)]
			e.X, e.Y = []float64{0, 1, 2, 50, -1, -2, 65535}[rng.IntN(7)], float64(rng.IntN(2))
			e.Action, e.Button = max(sdk.Move, sdk.Action(4-rng.IntN(4+round%40))), sdk.Button(rng.IntN(3))
			if c.Feed(events{e}, func(*Curve) {}); !c.Sound() {
				t.Fatalf("%+v left %+v", e, c)
			}
		}
	}
}
