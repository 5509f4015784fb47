// Package logins tests the installed Tacit under the real sudo, su, login and sshd.
// The tests run in namespaces of their own, over copies of /etc, /usr and /var.
package logins

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	programs     = "../../.build/pam-programs"
	insideMarker = "TACIT_TEST_INSIDE"
)

// errCannotRun says why the tests cannot run here.
var errCannotRun = errors.New("the namespaces were not entered")

func TestMain(m *testing.M) {
	switch _, missing := os.Stat(programs); {
	case os.Geteuid() != 0:
		errCannotRun = errors.New("needs root, to make namespaces")
	case missing != nil:
		errCannotRun = errors.New("needs Debian's sudo and sshd: run scripts/setup.sh pam-programs")
	case os.Getenv(insideMarker) != "" && os.Getpid() == 1:
		if errCannotRun = overlay(); errCannotRun == nil {
			furnish()
		}
	default:
		// Wrong passwords mostly sleep, so more tests than cores can run at once.
		inside := exec.Command(os.Args[0], slices.Concat([]string{"-test.parallel=6"}, os.Args[1:])...)
		inside.Env = []string{insideMarker + "=1", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "LANG=C.UTF-8", "TMPDIR=/run/tmp"}
		inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
		inside.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET}
		if errCannotRun = inside.Start(); errCannotRun == nil {
			_ = inside.Wait()
			os.Exit(inside.ProcessState.ExitCode())
		}
		errCannotRun = fmt.Errorf("namespaces are not allowed here: %w", errCannotRun)
	}
	m.Run()
}

// overlay makes every change to the system's folders end with this process.
func overlay() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("mounts are not allowed here: %w", err)
	}
	err := errors.Join(unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"), unix.Mount("proc", "/proc", "proc", 0, ""))
	for _, dir := range []string{"/etc", "/usr", "/var"} {
		upper, work := "/run/overlay"+dir+"/upper", "/run/overlay"+dir+"/work"
		if err == nil {
			err = errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o755),
				unix.Mount("overlay", dir, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", dir, upper, work)))
		}
	}
	if err != nil {
		return fmt.Errorf("overlays are not allowed here: %w", err)
	}
	return nil
}

// furnish installs sudo, sshd and Tacit, and adds the accounts.
func furnish() {
	err := loopbackUp()
	if err == nil {
		cmd := exec.Command("./testdata/furnish.sh", append([]string{programs, password}, accounts...)...)
		cmd.Stderr = os.Stderr
		err = cmd.Run()
	}
	if err != nil {
		panic(fmt.Errorf("furnishing the private system: %w\nhint: run `make build` first", err))
	}
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run fails the test unless a line of shell succeeds or fails as wanted, and prints each phrase.
func run(t *testing.T, succeeds bool, line string, phrases ...string) {
	t.Helper()
	out, err := exec.Command("sh", "-c", line).CombinedOutput()
	if (err == nil) != succeeds || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(string(out), p) }) {
		t.Fatalf("%s: want success %t and %q, got %v and\n%s", line, succeeds, phrases, err, out)
	}
}

// systemFiles returns the text of all that decides who gets in.
func systemFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, pattern := range []string{"/etc/pam.d/*", "/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/*"} {
		paths, err := filepath.Glob(pattern)
		must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			files[path] = string(text)
		}
	}
	return files
}
