// Package enginetest runs the engine for tests, on a real store, with a clock that
// stands still and plugins that do as they are told.
package enginetest

import (
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Engine is one server's worth of state.
type Engine struct {
	T          testing.TB
	Dir        string
	Store      *store.Store
	Challenges *challenge.Challenges
	Enrolments *enrolment.Enrolments
	Policy     policy.Policy
	// Clicks and Swipes judge the two tasks.
	Clicks, Swipes *Plugin

	now, serial atomic.Int64
}

// New starts an engine with the default policy and no users.
func New(t testing.TB) *Engine {
	e := &Engine{
		T: t, Dir: t.TempDir(),
		Clicks: &Plugin{Name: "clicks", Task: sdk.TaskTargets, Model: "1"}, Swipes: &Plugin{Name: "swipes", Task: sdk.TaskSwipes, Model: "1"},
	}
	e.now.Store(time.Now().UnixMilli())
	var err error
	e.Store, err = store.Open(t.Context(), store.Options{Dir: e.Dir, KeyFile: filepath.Join(e.Dir, "key"), Create: true, Clock: e.Now})
	e.Check(err)
	t.Cleanup(func() { e.Check(e.Store.Close()) })
	profiles := &profile.Keeper{Store: e.Store, Plugins: []scoring.Plugin{e.Clicks, e.Swipes}}
	e.Challenges = &challenge.Challenges{Store: e.Store, Profiles: profiles, Tasks: task.Random, Phones: true, First: challenge.FirstBrowser,
		Log: slog.New(slog.DiscardHandler)}
	e.Enrolments = &enrolment.Enrolments{Store: e.Store, Profiles: profiles, Tasks: task.Random, Site: "localhost"}
	return e
}

// Now is the engine's time.
func (e *Engine) Now() time.Time { return time.UnixMilli(e.now.Load()) }

// Wait moves the clock on.
func (e *Engine) Wait(d time.Duration) { e.now.Add(d.Milliseconds()) }

// Check ends the test on an error.
func (e *Engine) Check(err error) {
	e.T.Helper()
	if err != nil {
		e.T.Fatal(err)
	}
}

// Write runs a transaction that must succeed.
func (e *Engine) Write(fn func(*store.Tx) error) {
	e.T.Helper()
	e.Check(e.Store.Write(e.T.Context(), fn))
}

// Audit returns the records of one event.
func (e *Engine) Audit(event audit.Event) (records []audit.Record) {
	e.Write(func(tx *store.Tx) error {
		return tx.EachAudit(store.AuditFilter{Event: event}, func(r audit.Record) error {
			records = append(records, r)
			return nil
		})
	})
	return records
}

// Dump returns every stored row, to show that a call changed nothing.
func (e *Engine) Dump() string {
	db, err := sql.Open("sqlite", filepath.Join(e.Dir, "tacit.db"))
	e.Check(err)
	defer db.Close()
	query := func(text string) (rows [][]any) {
		result, err := db.QueryContext(e.T.Context(), text)
		e.Check(err)
		defer result.Close()
		columns, err := result.Columns()
		e.Check(err)
		for result.Next() {
			row, into := make([]any, len(columns)), make([]any, len(columns))
			for i := range row {
				into[i] = &row[i]
			}
			e.Check(result.Scan(into...))
			rows = append(rows, row)
		}
		e.Check(result.Err())
		return rows
	}
	var dump strings.Builder
	for _, table := range query(`SELECT name FROM sqlite_schema WHERE type = 'table'`) {
		fmt.Fprintln(&dump, table, query(fmt.Sprint(`SELECT * FROM `, table[0])))
	}
	return dump.String()
}
