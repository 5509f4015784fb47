package stroke_test

import (
	"math"
	"testing"

	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

func touch(action sdk.Action, t, x, y float64) sdk.TouchEvent {
	return sdk.TouchEvent{Action: action, T: t, X: x, Y: y, Pressure: t / 100, Area: 0.25, Width: 400, Height: 800}
}

func TestResamplingIsEvenInTimeWhateverTheRates(t *testing.T) {
	events := sdk.Events{
		Touch: []sdk.TouchEvent{touch(sdk.Down, 10, 0, 400), touch(sdk.Move, 20, 100, 400), touch(sdk.Up, 50, 400, 160)},
		Motion: []sdk.MotionEvent{
			{T: 5, Sensor: sdk.Accelerometer, X: 99}, // before the down
			{T: 20, Sensor: sdk.Accelerometer, X: 1, Y: 2, Z: 3}, {T: 40, Sensor: sdk.Accelerometer, X: 3, Y: 4, Z: 5},
			{T: 25, Sensor: sdk.Gyroscope, X: 6, Y: 7, Z: 8},
		},
	}
	want := [stroke.Rows][3]float64{
		{0, 0.5, 1}, {0.5, 0.4, 0.2}, {0, 0.02, 0.04}, {0.5, 0.5, 0.5}, {0.1, 0.3, 0.5}, {0.25, 0.25, 0.25},
		{1, 2, 3}, {2, 3, 4}, {3, 4, 5}, {6, 6, 6}, {7, 7, 7}, {8, 8, 8},
	}
	got := stroke.Cut(events)[0].Resample(nil, 3)
	for i := range 3 * stroke.Rows {
		if math.Abs(float64(got[i])-want[i/3][i%3]) > 1e-6 {
			t.Errorf("row %d, time %d: got %v, want %v", i/3, i%3, got[i], want[i/3][i%3])
		}
	}
}

func TestOnlyWholeSwipesCount(t *testing.T) {
	down, move, up := touch(sdk.Down, 0, 300, 400), touch(sdk.Move, 30, 200, 410), touch(sdk.Up, 60, 100, 400)
	for name, c := range map[string]struct {
		events []sdk.TouchEvent
		swipes int
	}{
		"a swipe":                      {[]sdk.TouchEvent{down, move, up}, 1},
		"the end of a stream ends one": {[]sdk.TouchEvent{down, move, touch(sdk.Move, 60, 100, 400)}, 1},
		"a lost up abandons one":       {[]sdk.TouchEvent{down, move, move, down, move, up}, 1},
		"a clock that steps back":      {[]sdk.TouchEvent{down, move, touch(sdk.Up, -5, 100, 400)}, 1},
		"no down":                      {[]sdk.TouchEvent{move, move, up}, 0},
		"a jump":                       {[]sdk.TouchEvent{down, up}, 0},
		"a tap":                        {[]sdk.TouchEvent{down, touch(sdk.Move, 30, 301, 400), touch(sdk.Up, 60, 302, 400)}, 0},
		"no time":                      {[]sdk.TouchEvent{down, touch(sdk.Move, 0, 200, 400), touch(sdk.Up, 0, 100, 400)}, 0},
		"a point far off the surface":  {[]sdk.TouchEvent{down, touch(sdk.Move, 30, 65535, 400), up}, 0},
	} {
		swipes := 0
		for _, s := range stroke.Cut(sdk.Events{Touch: c.events}) {
			if s.IsSwipe() {
				swipes++
			}
		}
		if swipes != c.swipes {
			t.Errorf("%s: got %d swipes", name, swipes)
		}
	}
}
