// Package e2e tests the built programs against Chromium, libpam and OpenID Connect
// peers. `make test` builds them first.
package e2e

import (
	"bufio"
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long because CI shares its cores; no test
// relies on it running out.
const patience = 90 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func built(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "bin", name))
	check(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v\nhint: make build", err)
	}
	return path
}

// shortDir leaves room in a path for the name of a unix socket.
func shortDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "tacit-e2e-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// process is a program that a test started, with all that it has printed.
type process struct {
	*exec.Cmd
	t      testing.TB
	input  *bufio.Writer
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
	read   int
}

func start(t testing.TB, name string, args ...string) *process {
	p := &process{Cmd: exec.Command(name, args...), t: t, exited: make(chan struct{})}
	p.Stdout, p.Stderr, p.WaitDelay = p, p, time.Second
	stdin, err := p.StdinPipe()
	check(t, err)
	p.input = bufio.NewWriter(stdin)
	check(t, p.Start())
	go func() {
		_ = p.Wait() // Tests judge by what it prints.
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.stop(); t.Failed() {
			t.Logf("%s printed:\n%s", filepath.Base(name), p.output.String())
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) stop() {
	_ = p.Process.Signal(syscall.SIGTERM) // It may have ended by itself.
	<-p.exited
}

// expect waits for output that has not been expected yet, and returns its last group.
func (p *process) expect(pattern string) (found string) {
	p.t.Helper()
	eventually(p.t, pattern, func() bool {
		over := false
		select {
		case <-p.exited:
			over = true
		default:
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		rest := p.output.Bytes()[p.read:]
		at := regexp.MustCompile(pattern).FindSubmatchIndex(rest)
		if at == nil {
			if over {
				p.t.Fatalf("%s ended without printing %s", p.Path, pattern)
			}
			return false
		}
		found, p.read = string(rest[at[len(at)-2]:at[len(at)-1]]), p.read+at[1]
		return true
	})
	return found
}

func (p *process) send(line string) {
	_, err := p.input.WriteString(line + "\n")
	check(p.t, err)
	check(p.t, p.input.Flush())
}
