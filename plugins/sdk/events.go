package sdk

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// Source names a kind of event. Opaque events bring names of their own.
type Source string

// The sources that have a type.
const (
	Mouse  Source = "mouse"
	Touch  Source = "touch"
	Key    Source = "key"
	Motion Source = "motion"
)

// Opaque reports whether the source is a plugin's own.
func (s Source) Opaque() bool { return s != Mouse && s != Touch && s != Key && s != Motion }

// Action is what a pointer or key did.
type Action int32

// The actions, numbered as in the proto.
const (
	Move Action = iota + 1
	Down
	Up
	Wheel
)

// Button is a mouse button.
type Button int32

// The buttons, numbered as in the proto.
const (
	NoButton Button = iota
	Left
	Right
	Other
)

// Sensor is a motion sensor.
type Sensor int32

// The sensors, numbered as in the proto.
const (
	Accelerometer Sensor = iota + 1 // metres per second squared
	Gyroscope                       // radians per second
)

// Events is a stretch of input: one list for each source, in the order of
// capture and on one clock. Each T is milliseconds from any origin, and may
// repeat or step back, as real clocks do.
type Events struct {
	Mouse  []MouseEvent
	Touch  []TouchEvent
	Key    []KeyEvent
	Motion []MotionEvent
	Opaque []OpaqueEvent
}

// MouseEvent is in pixels. The position of a Wheel event means nothing.
type MouseEvent struct {
	T, X, Y float64
	Action  Action
	Button  Button
}

// TouchEvent is in pixels. What the device does not report is zero.
type TouchEvent struct {
	T, X, Y        float64
	Pressure, Area float64
	Width, Height  float64 // of the touch surface
	Action         Action
}

// KeyEvent is a key going Down or Up.
type KeyEvent struct {
	T      float64
	Key    string
	Action Action
}

// MotionEvent is one reading of a sensor.
type MotionEvent struct {
	T, X, Y, Z float64
	Sensor     Sensor
}

// OpaqueEvent carries a modality that has no type here.
type OpaqueEvent struct {
	T      float64
	Source Source
	Data   []byte
}

// Len counts the events of all sources.
func (e Events) Len() int {
	return len(e.Mouse) + len(e.Touch) + len(e.Key) + len(e.Motion) + len(e.Opaque)
}

// Append adds more to the end of e.
func (e *Events) Append(more Events) {
	e.Mouse = append(e.Mouse, more.Mouse...)
	e.Touch = append(e.Touch, more.Touch...)
	e.Key = append(e.Key, more.Key...)
	e.Motion = append(e.Motion, more.Motion...)
	e.Opaque = append(e.Opaque, more.Opaque...)
}

// Only returns the events of the given sources. It shares memory with e.
func (e Events) Only(sources []Source) Events {
	var only Events
	if slices.Contains(sources, Mouse) {
		only.Mouse = e.Mouse
	}
	if slices.Contains(sources, Touch) {
		only.Touch = e.Touch
	}
	if slices.Contains(sources, Key) {
		only.Key = e.Key
	}
	if slices.Contains(sources, Motion) {
		only.Motion = e.Motion
	}
	for _, event := range e.Opaque {
		if slices.Contains(sources, event.Source) {
			only.Opaque = append(only.Opaque, event)
		}
	}
	return only
}

// MaxMagnitude bounds every number in an event. It leaves room for Unix time
// in milliseconds, and keeps sums of squares finite.
const MaxMagnitude = 1e15

// Validate returns an [ErrBadInput] that names the first malformed event.
// [Serve] calls it, so a plugin sees only events that pass.
func (e Events) Validate() error {
	for i, m := range e.Mouse {
		known := m.Action >= Move && m.Action <= Wheel && m.Button >= NoButton && m.Button <= Other
		if err := check(Mouse, i, known, m.T, m.X, m.Y); err != nil {
			return err
		}
	}
	for i, t := range e.Touch {
		known := t.Action >= Move && t.Action <= Up
		if err := check(Touch, i, known, t.T, t.X, t.Y, t.Pressure, t.Area, t.Width, t.Height); err != nil {
			return err
		}
	}
	for i, k := range e.Key {
		if err := check(Key, i, (k.Action == Down || k.Action == Up) && utf8.ValidString(k.Key), k.T); err != nil {
			return err
		}
	}
	for i, m := range e.Motion {
		if err := check(Motion, i, m.Sensor == Accelerometer || m.Sensor == Gyroscope, m.T, m.X, m.Y, m.Z); err != nil {
			return err
		}
	}
	for i, o := range e.Opaque {
		if err := check("opaque", i, o.Source != "" && utf8.ValidString(string(o.Source)), o.T); err != nil {
			return err
		}
	}
	return nil
}

func check(source Source, index int, known bool, numbers ...float64) error {
	if !known {
		return fmt.Errorf("%w: %s event %d is of no known kind", ErrBadInput, source, index+1)
	}
	for _, n := range numbers {
		if !(math.Abs(n) <= MaxMagnitude) {
			return fmt.Errorf("%w: %s event %d holds a number that is not finite or is beyond %g",
				ErrBadInput, source, index+1, MaxMagnitude)
		}
	}
	return nil
}
