package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

var architecture = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

// hasSeccomp asks for a filter at no address. A kernel that has filters faults on it.
func hasSeccomp() bool {
	return architecture != 0 && errors.Is(unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0), unix.EFAULT)
}

// restrictSockets leaves a program able to listen on a unix socket, and to reach no
// one. Landlock alone would leave UDP, and the socket on which hosts reach the server.
func restrictSockets() error {
	if !hasSeccomp() {
		return nil
	}
	const (
		load, equal, atLeast = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JGE
		// Offsets in struct seccomp_data.
		number, arch, firstArgument = 0, 4, 16
		// x32 has the same calls under numbers with this bit.
		x32 = 1 << 30
	)
	// Jt and Jf count the instructions to skip.
	filter := []unix.SockFilter{
		{Code: load, K: arch},
		{Code: equal, K: architecture, Jf: 8},
		{Code: load, K: number},
		{Code: atLeast, K: x32, Jt: 6},
		{Code: equal, K: unix.SYS_CONNECT, Jt: 5},
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jt: 4},
		{Code: equal, K: unix.SYS_SOCKET, Jf: 2},
		{Code: load, K: firstArgument},
		{Code: equal, K: unix.AF_UNIX, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}                                                                        //nolint:gosec // It is short.
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 { //nolint:gosec // The kernel's interface.
		return fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return nil
}
