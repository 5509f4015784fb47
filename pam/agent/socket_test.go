package agent

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tacit-auth/tacit/internal/socket"
)

func TestTheSocketIsPrivateWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	path := filepath.Join(folder(t), "new", "pam.sock")
	listener, err := socket.Listen(t.Context(), path)
	must(t, err)
	defer listener.Close()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}
}

func TestAStaleSocketIsReplaced(t *testing.T) {
	path := filepath.Join(folder(t), "pam.sock")
	for range 2 {
		listener, err := socket.Listen(t.Context(), path)
		must(t, err)
		listener.SetUnlinkOnClose(false)
		must(t, listener.Close())
	}
}

func TestRunRefusesAPathThatItCannotSafelyUse(t *testing.T) {
	live := fixture{server: replies(allowReply)}.start(t)
	file := filepath.Join(folder(t), "notes")
	must(t, os.WriteFile(file, []byte("keep"), 0o600))
	for want, opts := range map[string]Options{
		"another process is listening": {Socket: live.socket, Server: file},
		"is not a socket":              {Socket: file, Server: file},
		"limit of 107 bytes":           {Socket: file + strings.Repeat("x", 107), Server: file},
		`agent's socket "@tacit"`:      {Socket: "@tacit", Server: file},
		`server's socket ""`:           {Socket: file + ".sock"},
	} {
		if err := Run(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	live.exchange(t, begin("alice"), allowed)
	if kept, err := os.ReadFile(file); string(kept) != "keep" {
		t.Errorf("the file holds %q: %v", kept, err)
	}
}
