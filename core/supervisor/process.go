package supervisor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// drainLimit bounds the wait for a dead plugin's output to end. A child of the
// plugin that left its process group could hold the pipes open for ever.
const drainLimit = 2 * time.Second

// process is one run of a plugin's executable.
type process struct {
	rpc   sdk.Plugin
	pid   int
	kill  context.CancelFunc
	dying <-chan struct{} // closed once it has exited or been told to
	gone  chan struct{}   // closed once nothing of it is left
}

// spawn starts the executable and connects to it. The context bounds that
// alone, not the life of the process.
func spawn(ctx context.Context, exe executable, log *slog.Logger) (*process, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, fmt.Errorf("making a folder for its socket: %w", err)
	}
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, kill)()
	p := &process{kill: kill, dying: life.Done(), gone: make(chan struct{})}
	cmd := command(life, exe.path, dir)
	launched := make(chan error, 1)
	go func() {
		// The kernel sends Pdeathsig when the thread that forked ends, so that
		// thread is kept for as long as the process runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.gone)
		defer func() { _ = os.RemoveAll(dir) }()
		defer kill()
		p.run(cmd, exe.checksum, log, launched)
	}()
	select {
	case err = <-launched:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

func command(life context.Context, path, dir string) *exec.Cmd {
	cmd := exec.CommandContext(life, path)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=" + dir, plugin.EnvUnixSocketDir + "=" + dir}
	// In a session of its own, it gets no signals from the terminal, and its
	// children can be killed with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return killGroup(cmd) }
	return cmd
}

func killGroup(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

// run launches the process, reports on that, and returns when it has exited.
func (p *process) run(cmd *exec.Cmd, checksum []byte, log *slog.Logger, launched chan<- error) {
	output := newOutput(log)
	rpc, client, err := sdk.Launch(plugin.ClientConfig{
		Cmd: cmd, SkipHostEnv: true,
		SecureConfig: &plugin.SecureConfig{Checksum: checksum, Hash: sha256.New()},
		Logger:       hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr:       output.stream(), SyncStderr: output.stream(), SyncStdout: output.stream(),
	})
	if err != nil {
		launched <- launchError(err, cmd.Path, output.lastLine())
		return
	}
	p.rpc, p.pid = rpc, cmd.Process.Pid
	launched <- nil

	// WNOWAIT leaves the reaping to go-plugin, which notices an exit only when
	// the pipes have closed.
	for errors.Is(unix.Waitid(unix.P_PID, p.pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	p.kill()
	_ = killGroup(cmd) // fails when it left no children
	drained := make(chan struct{})
	go func() {
		client.Kill()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(drainLimit):
	}
}

func launchError(err error, path, lastLine string) error {
	if errors.Is(err, plugin.ErrChecksumsDoNotMatch) {
		return fmt.Errorf("%s has changed since Tacit started\nhint: restart Tacit to run the new file", path)
	}
	cause, _, _ := strings.Cut(err.Error(), "\n") // the rest is go-plugin's general advice
	if lastLine != "" {
		cause = fmt.Sprintf("its last words were %q", lastLine)
	}
	return fmt.Errorf("%s did not start as a plugin: %s", path, cause)
}

// end kills the process, which is safe because plugins hold no state, and waits
// until it is gone.
func (p *process) end() {
	p.kill()
	select {
	case <-p.gone:
	case <-time.After(2 * drainLimit):
	}
}
