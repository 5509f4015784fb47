package plugintest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// generate makes gestures in each source that a plugin reads. Each entry has one event,
// so that a stream can be cut anywhere.
func generate(d sdk.Description, seed uint64, gestures int) []sdk.Events {
	h := hand{Rand: rand.New(rand.NewPCG(seed, 1)), x: 400, y: 400} //nolint:gosec // The same on every run.
	for gesture := range gestures {
		for _, source := range d.Sources {
			switch source {
			case sdk.Mouse:
				h.click()
			case sdk.Touch:
				h.swipe(slices.Contains(d.Sources, sdk.Motion))
			case sdk.Key:
				key := "sevenotters"[gesture%11:][:1]
				h.add(sdk.Events{Key: []sdk.KeyEvent{{T: h.after(120), Action: sdk.Down, Key: key}}})
				h.add(sdk.Events{Key: []sdk.KeyEvent{{T: h.after(80), Action: sdk.Up, Key: key}}})
			case sdk.Motion:
				h.sense()
			default:
				for _, example := range d.Examples {
					if example.Source == source {
						example.T = h.after(200)
						h.add(sdk.Events{Opaque: []sdk.OpaqueEvent{example}})
					}
				}
			}
		}
	}
	return h.stream
}

type hand struct {
	*rand.Rand
	now, x, y float64
	stream    []sdk.Events
}

func (h *hand) add(event sdk.Events) { h.stream = append(h.stream, event) }

// after moves the clock on by about so much.
func (h *hand) after(ms float64) float64 {
	h.now += math.Round(ms * (0.7 + 0.6*h.Float64()))
	return h.now
}

// move goes to a point some way off, along a bow, speeding up and slowing down.
func (h *hand) move(visit func()) {
	fromX, fromY, toX, toY := h.x, h.y, h.x, h.y
	for math.Hypot(toX-fromX, toY-fromY) < 200 {
		toX, toY = 100+600*h.Float64(), 100+600*h.Float64()
	}
	steps, bow := 20+h.IntN(15), 30*h.NormFloat64()
	for i := 1; i <= steps; i++ {
		angle := math.Pi * float64(i) / float64(steps)
		share, off := (1-math.Cos(angle))/2, bow*math.Sin(angle)
		h.x, h.y = math.Round(fromX+share*(toX-fromX)+off+h.NormFloat64()), math.Round(fromY+share*(toY-fromY)-off+h.NormFloat64())
		visit()
	}
}

func (h *hand) click() {
	event := func(ms float64, action sdk.Action, button sdk.Button) {
		h.add(sdk.Events{Mouse: []sdk.MouseEvent{{T: h.after(ms), X: h.x, Y: h.y, Action: action, Button: button}}})
	}
	h.after(200)
	h.move(func() { event(16, sdk.Move, sdk.NoButton) })
	event(100, sdk.Down, sdk.Left)
	event(90, sdk.Up, sdk.Left)
}

func (h *hand) swipe(sensed bool) {
	event := func(ms float64, action sdk.Action) {
		h.add(sdk.Events{Touch: []sdk.TouchEvent{{T: h.after(ms), X: h.x, Y: h.y, Pressure: 0.4, Area: 0.1, Width: 800, Height: 800, Action: action}}})
	}
	event(600, sdk.Down)
	h.move(func() {
		if event(12, sdk.Move); sensed {
			h.sense()
		}
	})
	event(12, sdk.Up)
}

func (h *hand) sense() {
	for _, sensor := range []sdk.Sensor{sdk.Accelerometer, sdk.Gyroscope} {
		h.add(sdk.Events{Motion: []sdk.MotionEvent{{T: h.after(4), X: h.NormFloat64(), Y: h.NormFloat64(), Z: h.NormFloat64(), Sensor: sensor}}})
	}
}

func join(stream []sdk.Events) (all sdk.Events) {
	for _, events := range stream {
		all.Append(events)
	}
	return all
}

// taskFor returns a task of the plugin's kind. A built-in one is answered by the events.
func taskFor(d sdk.Description, events sdk.Events) *sdk.Task {
	task := new(sdk.Task)
	switch d.Task {
	case sdk.TaskTargets:
		for _, e := range events.Mouse {
			if e.Action == sdk.Down {
				task.Targets = append(task.Targets, sdk.Target{X: e.X, Y: e.Y, Radius: 24})
			}
		}
	case sdk.TaskSwipes:
		var down sdk.TouchEvent
		for _, e := range events.Touch {
			if e.Action == sdk.Down {
				down = e
			} else if way := sdk.SwipeDirection(e.X-down.X, e.Y-down.Y); e.Action == sdk.Up && way != sdk.NoDirection {
				task.Swipes = append(task.Swipes, way)
			}
		}
	case sdk.TaskPage:
		task.Seed = make([]byte, sdk.SeedBytes)
	default:
		return nil
	}
	return task
}

// dirts are what the protocol lets through to a plugin.
var dirts = []struct {
	name  string
	spoil func([]sdk.Events) []sdk.Events
}{
	{"a clock that stands still", each(func(e fields) { *e.t = 0 })},
	{"a clock that runs backwards", each(func(e fields) { *e.t = -*e.t })},
	{"a pointer that never moves", each(func(e fields) { *e.x, *e.y = 0, 0 })},
	{"the largest numbers", each(func(e fields) {
		*e.t, *e.x, *e.y = sdk.MaxMagnitude*math.Sin(*e.t), sdk.MaxMagnitude*math.Sin(*e.x), -sdk.MaxMagnitude
	})},
	{"presses without releases", each(func(e fields) { *e.action = sdk.Down })},
	{"releases without presses", each(func(e fields) { *e.action = sdk.Up })},
	{"events without data", each(func(e fields) { *e.data, *e.key = nil, "" })},
	{"data that is not its own", each(func(e fields) { *e.data, *e.key = []byte("\xff{"), "no such key" })},
	{"events in reverse", func(stream []sdk.Events) []sdk.Events { slices.Reverse(stream); return stream }},
}

// fields points into one event. What the event lacks points elsewhere.
type fields struct {
	t, x, y *float64
	action  *sdk.Action
	key     *string
	data    *[]byte
}

func each(change func(fields)) func([]sdk.Events) []sdk.Events {
	return func(stream []sdk.Events) []sdk.Events {
		for _, e := range stream {
			f := fields{x: new(float64), y: new(float64), action: new(sdk.Action), key: new(string), data: new([]byte)}
			switch {
			case e.Mouse != nil:
				f.t, f.x, f.y, f.action = &e.Mouse[0].T, &e.Mouse[0].X, &e.Mouse[0].Y, &e.Mouse[0].Action
			case e.Touch != nil:
				f.t, f.x, f.y, f.action = &e.Touch[0].T, &e.Touch[0].X, &e.Touch[0].Y, &e.Touch[0].Action
			case e.Key != nil:
				f.t, f.key, f.action = &e.Key[0].T, &e.Key[0].Key, &e.Key[0].Action
			case e.Motion != nil:
				f.t, f.x, f.y = &e.Motion[0].T, &e.Motion[0].X, &e.Motion[0].Y
			default:
				f.t, f.data = &e.Opaque[0].T, &e.Opaque[0].Data
			}
			change(f)
		}
		return stream
	}
}
