package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

var architecture = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

// hasSeccomp asks for a filter at no address. A kernel that has filters faults on it.
func hasSeccomp() bool {
	return architecture != 0 && errors.Is(unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0), unix.EFAULT)
}

const (
	load, mask     = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_ALU | unix.BPF_AND
	equal, atLeast = unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JGE
	// Offsets in struct seccomp_data. The low half of an argument comes first.
	number, arch, arguments = 0, 4, 16
	// x32 has the same calls under numbers with this bit.
	x32 = 1 << 30
	// socketType leaves out the flags that go with it.
	socketType = 0xf

	// All architectures share the numbers of the newest calls.
	sysSetxattrat, sysRemovexattrat, sysFileSetattr = 463, 466, 469
	// These are amd64's. arm64 has only their successors.
	sysOpen, sysChmod, sysChown, sysLchown = 2, 90, 92, 94
)

// code is a piece of a filter. Jt and Jf count the instructions to skip.
type code = []unix.SockFilter

var (
	pass   = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	refuse = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	absent = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
)

// on has a body decide about some calls. Every way through the body must return.
func on(body code, calls ...uint32) (all code) {
	for _, call := range calls {
		all = slices.Concat(all, code{{Code: equal, K: call, Jf: uint8(len(body))}}, body) //nolint:gosec // It is short.
	}
	return all
}

// unixStream refuses any other socket. A datagram one could send with no connect.
var unixStream = code{
	{Code: load, K: arguments},
	{Code: equal, K: unix.AF_UNIX, Jf: 4},
	{Code: load, K: arguments + 8},
	{Code: mask, K: socketType},
	{Code: equal, K: unix.SOCK_STREAM, Jf: 1},
	pass, refuse,
}

// truncatingAsWriter refuses O_TRUNC unless the file is opened for writing, which Landlock governs.
func truncatingAsWriter(flagsArgument uint32) code {
	return code{
		{Code: load, K: arguments + 8*flagsArgument},
		{Code: mask, K: unix.O_TRUNC | unix.O_ACCMODE},
		{Code: equal, K: unix.O_TRUNC | unix.O_RDONLY, Jt: 2},
		{Code: equal, K: unix.O_TRUNC | unix.O_ACCMODE, Jt: 1},
		pass, refuse,
	}
}

// restrictCalls closes what Landlock leaves open: UDP, other programs' unix sockets, the
// modes, owners and attributes of files, and before its version 3 their truncation.
func restrictCalls() error {
	if !hasSeccomp() {
		return nil
	}
	filter := slices.Concat(
		code{{Code: load, K: arch}, {Code: equal, K: architecture, Jt: 1}, refuse},
		code{{Code: load, K: number}, {Code: atLeast, K: x32, Jf: 1}, refuse},
		on(code{refuse}, unix.SYS_CONNECT, unix.SYS_IO_URING_SETUP, unix.SYS_TRUNCATE,
			unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT,
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, sysSetxattrat, sysFileSetattr,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, sysRemovexattrat),
		on(unixStream, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR),
		on(truncatingAsWriter(2), unix.SYS_OPENAT),
		on(code{absent}, unix.SYS_OPENAT2), // Its flags are out of a filter's sight. Callers fall back on openat.
	)
	if architecture == unix.AUDIT_ARCH_X86_64 {
		filter = slices.Concat(filter, on(code{refuse}, sysChmod, sysChown, sysLchown), on(truncatingAsWriter(1), sysOpen))
	}
	filter = append(filter, pass)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}                                                                        //nolint:gosec // It is short.
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 { //nolint:gosec // The kernel's interface.
		return fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return nil
}
