package evdev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// The requests of linux/input.h.
const (
	setMask, setClock, getAxis = 0x40104593, 0x400445a0, 0x80184540
)

const (
	// eventSize is that of struct input_event on a 64-bit machine.
	eventSize = 24
	// longestRest between reads spares a wake-up for each report. The kernel holds
	// 64 events or more, which is 21 reports of a moving mouse.
	longestRest = 16 * time.Millisecond
)

// Reader reads one device.
type Reader struct {
	file    *os.File
	decoder decoder
	buffer  [256 * eventSize]byte
	held    int
	rest    time.Duration
}

// Open starts to read. A node that is no character device is taken for a recording.
func Open(d Device) (*Reader, error) {
	file, err := os.OpenFile(d.Node, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, decoder: newDecoder(d), rest: longestRest}
	info, err := file.Stat()
	if err == nil && info.Mode()&fs.ModeCharDevice != 0 {
		err = r.prepare()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", d.Node, err), file.Close())
	}
	return r, nil
}

func (r *Reader) ioctl(request uintptr, argument unsafe.Pointer) error {
	raw, err := r.file.SyscallConn()
	if err != nil {
		return err
	}
	var errno unix.Errno
	if err := raw.Control(func(fd uintptr) { _, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument)) }); err != nil || errno == 0 {
		return err
	}
	return errno
}

// prepare masks keys and scan codes, since a receiver can put a keyboard and a mouse
// on one node. Changing the clock then drops whatever came before the mask.
//
//nolint:gosec // An ioctl takes pointers.
func (r *Reader) prepare() error {
	var types, keys [12]uint64
	types[0] = 1<<evSyn | 1<<evKey | 1<<evRel | 1<<evAbs
	for code := btnLeft; code <= btnLastOfMouse; code++ {
		keys[code/64] |= 1 << (code % 64)
	}
	keys[btnTouch/64] |= 1 << (btnTouch % 64)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	for kind, codes := range map[uint32]*[12]uint64{evSyn: &types, evKey: &keys} {
		pinner.Pin(codes)
		mask := struct {
			kind, size uint32
			codes      uint64
		}{kind, uint32(unsafe.Sizeof(*codes)), uint64(uintptr(unsafe.Pointer(codes)))}
		if err := r.ioctl(setMask, unsafe.Pointer(&mask)); err != nil {
			return fmt.Errorf("the kernel would not keep key events out: %w", err)
		}
	}
	clock := int32(unix.CLOCK_MONOTONIC)
	if err := r.ioctl(setClock, unsafe.Pointer(&clock)); err != nil || r.decoder.relative {
		return err
	}
	for i, axis := range r.decoder.axisCodes() {
		var info struct{ value, minimum, maximum, fuzz, flat, resolution int32 }
		if err := r.ioctl(getAxis+uintptr(axis), unsafe.Pointer(&info)); err != nil {
			return err
		}
		r.decoder.setAxis(i, float64(info.minimum), float64(info.maximum), float64(info.resolution))
	}
	return nil
}

// Read waits for the next events, whose times are on the monotonic clock. It
// returns an error once the device is unplugged or the reader is closed.
func (r *Reader) Read() (events sdk.Events, err error) {
	for events.Len() == 0 {
		n, err := r.file.Read(r.buffer[r.held:])
		if err != nil {
			return events, err
		}
		n += r.held
		whole := n - n%eventSize
		if r.decoder.decode(r.buffer[:whole], &events) {
			r.rest /= 2 // It reports faster than that rest allows.
		}
		if r.held = copy(r.buffer[:], r.buffer[whole:n]); n < len(r.buffer) {
			time.Sleep(r.rest)
		}
	}
	return events, nil
}

// Close ends a Read that waits.
func (r *Reader) Close() error { return r.file.Close() }
