package seat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/tacit-auth/tacit/core/desktop"
)

// memory outlasts the agent, for when the server is down.
type memory struct {
	// Alarmed are the accounts whose unlock needs a fallback factor.
	Alarmed        map[string]bool `json:"alarmed"`
	UnlockServices []string        `json:"unlock_services"`
}

func (w *Watcher) memoryFile() string {
	return filepath.Join(string(w.Root), "var/lib/tacit-host/desktops.json")
}

// recall knows of no unlock service if the file is unreadable, and so fails closed.
func (w *Watcher) recall() {
	text, err := os.ReadFile(w.memoryFile())
	if err == nil {
		err = json.Unmarshal(text, &w.memory)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.memory = memory{}
		w.Log.Error("the agent's state cannot be read", "err", err)
	}
}

// remember needs the lock.
func (w *Watcher) remember(account string, alarmed bool, unlockServices []string) {
	if w.memory.Alarmed[account] == alarmed && slices.Equal(w.memory.UnlockServices, unlockServices) {
		return
	}
	latched := map[string]bool{}
	maps.Copy(latched, w.memory.Alarmed)
	if latched[account] = true; !alarmed {
		delete(latched, account)
	}
	w.memory = memory{Alarmed: latched, UnlockServices: unlockServices}
	text, err := json.Marshal(w.memory)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(w.memoryFile()), 0o700), renameio.WriteFile(w.memoryFile(), text, 0o600)); err != nil {
		w.Log.Error("the agent's state cannot be saved", "err", err)
	}
}

// obey also locks for an alarm whose own order was lost. It needs the watcher's lock.
func (w *Watcher) obey(ctx context.Context, d *desk, order desktop.Order) {
	if d.watch, d.told = order.Watch, d.told && w.memory.Alarmed[d.Account]; order.Lock || order.Alarmed && d.Open() && !d.told {
		w.lock(ctx, d)
	}
}

func (w *Watcher) lock(ctx context.Context, d *desk) {
	defer w.nudge()
	d.told = true
	w.Log.Warn("locking a session after an alarm", "user", d.Account)
	d.interrupt()
	// sudo names the file after the account or, since 1.9.15, after its uid.
	err := w.trouble
	for _, name := range []string{filepath.Base(d.Account), fmt.Sprint(d.UID)} {
		if failed := os.Remove(filepath.Join(string(w.Root), "run/sudo/ts", name)); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	if w.monitor != nil {
		err = errors.Join(err, w.monitor.Lock(ctx, d.Session))
	}
	if err != nil {
		w.Log.Error("an alarm was not carried out in full", "user", d.Account, "err", err)
	}
	// logind's lock is only a request.
	w.work.Go(func() {
		time.Sleep(w.Hold)
		w.mu.Lock()
		ignored := d.Open() && w.memory.Alarmed[d.Account]
		w.mu.Unlock()
		if ignored {
			w.ask(context.WithoutCancel(ctx), d, "the desktop did not say that it had locked the session")
		}
	})
}
