package seattest

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tacit-auth/tacit/pam/evdev"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// NewRoot makes a machine with no devices.
func NewRoot(t testing.TB) evdev.Root {
	root := evdev.Root(shortDir(t))
	check(t, os.MkdirAll(root.Nodes(), 0o700))
	return root
}

// Write puts a file under a root.
func Write(t testing.TB, root evdev.Root, name, text string) string {
	name = filepath.Join(string(root), name)
	check(t, os.MkdirAll(filepath.Dir(name), 0o700))
	check(t, os.WriteFile(name, []byte(text+"\n"), 0o600))
	return name
}

// Mouse is a pipe that stands where a mouse's node would.
type Mouse struct {
	t    testing.TB
	pipe *os.File
	at   sdk.MouseEvent
}

// Plug adds a mouse under a node's name, such as event3.
func Plug(t testing.TB, root evdev.Root, node, name string) *Mouse {
	for attribute, text := range map[string]string{"name": name, "capabilities/rel": "903", "capabilities/key": "70000 0 0 0 0"} {
		Write(t, root, filepath.Join("sys/class/input", node, "device", attribute), text)
	}
	node = filepath.Join(root.Nodes(), node)
	check(t, syscall.Mkfifo(node, 0o600))
	pipe, err := os.OpenFile(node, os.O_RDWR, 0)
	check(t, err)
	t.Cleanup(func() { _ = pipe.Close() }) // It may have been unplugged.
	return &Mouse{t: t, pipe: pipe}
}

// Unplug removes it.
func (m *Mouse) Unplug() {
	check(m.t, os.Remove(m.pipe.Name()))
	check(m.t, m.pipe.Close())
}

// Report encodes one report as struct input_event has it. It takes a type, a code and a value in turn.
func Report(ms float64, fields ...int) (raw []byte) {
	fields = append(fields, 0, 0, 0)
	for ; len(fields) > 0; fields = fields[3:] {
		raw, _ = binary.Append(raw, binary.NativeEndian, struct { // The type has a fixed size.
			Seconds, Microseconds int64
			Type, Code            uint16
			Value                 int32
		}{int64(ms / 1e3), int64(math.Round(math.Mod(ms, 1e3) * 1e3)), uint16(fields[0]), uint16(fields[1]), int32(fields[2])}) //nolint:gosec // They are small.
	}
	return raw
}

// Play makes the reports that would move a cursor so, as fast as they are read.
func (m *Mouse) Play(events ...sdk.MouseEvent) {
	var raw []byte
	for _, e := range events {
		fields := []int{2, 0, int(e.X) - int(m.at.X), 2, 1, int(e.Y) - int(m.at.Y)}
		if e.Action == sdk.Down || e.Action == sdk.Up {
			fields = append(fields, 1, 0x110, int(sdk.Up-e.Action))
		}
		raw, m.at = append(raw, Report(e.T, fields...)...), e
	}
	_, err := m.pipe.Write(raw)
	check(m.t, err)
}
