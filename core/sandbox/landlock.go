package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what is used here. See landlock(7).
const (
	abiRefer    = 2
	abiTruncate = 3
	abiTCP      = 4
	abiScopes   = 6
)

const (
	// firstRights are all those of version 1.
	firstRights = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1
	readRights  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileRights are those that a rule may give on what is not a folder.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// system is what interpreters and numeric libraries read.
var system = []string{
	"/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime", "/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf",
	"/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/dev/urandom",
}

// landlockABI is 0 without Landlock.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// restrictFiles does as much as the kernel can.
func (c Cell) restrictFiles(program string) error {
	abi := landlockABI()
	if abi == 0 {
		return nil
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: firstRights}
	if abi >= abiRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiTCP {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0) //nolint:gosec // The kernel's interface.
	if errno != 0 {
		return fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	rules := map[string]uint64{os.DevNull: fileRights}
	hidden := resolve(c.Hidden)
	for _, path := range resolve(slices.Concat(system, c.Read)) {
		for _, part := range without(path, hidden) {
			rules[part] |= readRights
		}
	}
	for _, path := range resolve([]string{program}) {
		rules[path] |= readRights
	}
	rules[c.Write] = attr.Handled_access_fs
	for path, rights := range rules {
		if err := allow(ruleset, path, rights&attr.Handled_access_fs); err != nil {
			return fmt.Errorf("opening %s to it: %w", path, err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("enforcing a Landlock ruleset: %w", errno)
	}
	return nil
}

// resolve makes paths absolute and free of symlinks, and drops those that do not exist.
func resolve(paths []string) (found []string) {
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err == nil {
			absolute, err = filepath.EvalSymlinks(absolute)
		}
		if err == nil && path != "" {
			found = append(found, absolute)
		}
	}
	return found
}

// without covers all of a path but what is hidden. Landlock can only allow, so a
// folder that holds something hidden is allowed an entry at a time.
func without(path string, hidden []string) (parts []string) {
	if slices.ContainsFunc(hidden, func(h string) bool { return path == h || beneath(path, h) }) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return beneath(h, path) }) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path) // What cannot be listed is not allowed.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			parts = append(parts, without(filepath.Join(path, entry.Name()), hidden)...)
		}
	}
	return parts
}

func beneath(path, folder string) bool {
	return strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// allow passes over a path that cannot be opened, which is then not allowed.
func allow(ruleset uintptr, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}                                                                           //nolint:gosec // A descriptor is a C int.
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 { //nolint:gosec // The kernel's interface.
		return errno
	}
	return nil
}
