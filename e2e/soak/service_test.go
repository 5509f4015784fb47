package soak

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	// patience bounds every wait. It is long because CI shares its cores.
	patience = 2 * time.Minute
	// restartAfter is RestartSec in the packaged units.
	restartAfter = 2 * time.Second
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func built(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "bin", name))
	check(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v\nhint: make build", err)
	}
	return path
}

// service runs tacit as systemd would, but starts it again only after kill: no other end is expected.
type service struct {
	t       *testing.T
	name    string
	args    []string
	log     *os.File
	process atomic.Pointer[os.Process]
	ending  atomic.Bool
	running sync.WaitGroup
}

func (s *site) service(name string, args ...string) *service {
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	check(s.t, err)
	s.t.Cleanup(func() {
		if text, _ := os.ReadFile(log.Name()); s.t.Failed() {
			s.t.Logf("the end of what %s printed:\n%s", name, text[max(0, len(text)-3000):])
		}
		check(s.t, log.Close())
	})
	return &service{t: s.t, name: name, args: args, log: log}
}

func (s *service) start() {
	cmd := exec.Command(built(s.t, "tacit"), s.args...)
	// An agent must not reach this machine's own logind.
	cmd.Env = append(os.Environ(), "DBUS_SYSTEM_BUS_ADDRESS=unix:path="+filepath.Join(filepath.Dir(s.log.Name()), "no-bus"))
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.log, s.log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(s.t, cmd.Start())
	s.process.Store(cmd.Process)
	s.ending.Store(false)
	s.running.Go(func() {
		if err := cmd.Wait(); !s.ending.Load() {
			s.t.Errorf("%s ended by itself: %v", s.name, err)
		}
	})
}

func (s *service) pid() int { return s.process.Load().Pid }

func (s *service) end(signal syscall.Signal) {
	if s.ending.Store(true); s.process.Load() != nil {
		_ = s.process.Load().Signal(signal) // It may have been stopped before.
	}
	s.running.Wait()
}

func (s *service) stop() { s.end(syscall.SIGTERM) }

func (s *service) kill() {
	s.end(syscall.SIGKILL)
	time.Sleep(restartAfter)
	s.start()
}
