package store

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
)

// Audit adds a record. It is kept if and only if the change that it describes is.
func (tx *Tx) Audit(r audit.Record) error {
	row, err := tx.auditRow(r)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO audit (at, event, user_name, record) VALUES ($1, $2, $3, $4)`, row...)
}

// auditAfterGap takes the time for its id. That is past any id which was given out after a
// backup, so that an export from there misses nothing of the restored store.
func (tx *Tx) auditAfterGap(r audit.Record) error {
	row, err := tx.auditRow(r)
	return tx.conn.Load("audit", []string{"at", "event", "user_name", "record", "id"}, func(yield func([]any, error) bool) {
		yield(append(row, tx.Now.UnixMicro()), err)
	})
}

func (tx *Tx) auditRow(r audit.Record) ([]any, error) {
	r.Time = tx.Now.UTC().Truncate(time.Millisecond)
	text, err := json.Marshal(r)
	tx.records = append(tx.records, r)
	return []any{millis(r.Time), string(r.Event), r.User, string(text)}, err
}

// AuditFilter picks records. Its zero value picks all.
type AuditFilter struct {
	User  string
	Event audit.Event
	Since time.Time
	// After leaves out the entries up to an id.
	After int64
	// Last keeps only so many of the newest.
	Last int
}

// AuditEntry is a record with its place in the log. Ids rise, with gaps.
type AuditEntry struct {
	ID int64 `json:"id"`
	audit.Record
}

// auditPage is how many entries are read at once.
const auditPage = 1000

// EachAudit visits records, oldest first.
func (tx *Tx) EachAudit(f AuditFilter, visit func(audit.Record) error) error {
	return pageAudit(f, math.MaxInt64, func(fn func(*Tx) error) error { return fn(tx) }, func(e AuditEntry) error { return visit(e.Record) })
}

// ExportAudit visits entries, oldest first, and holds no transaction open meanwhile. It
// returns where the next export can go on from: no entry up to that id is still to come.
func (s *Store) ExportAudit(ctx context.Context, f AuditFilter, visit func(AuditEntry) error) (end int64, err error) {
	if err := s.Read(ctx, func(tx *Tx) error { return tx.row(`SELECT coalesce(max(id), 0) FROM audit`)(&end) }); err != nil || end == f.After {
		return f.After, err
	}
	if end < f.After {
		return f.After, errors.New("the audit log ends before that id\nhint: is it the id of another store, or of a later state than a move has kept?")
	}
	if err := s.db.AwaitEarlier(ctx); err != nil {
		return f.After, err
	}
	return end, pageAudit(f, end, func(fn func(*Tx) error) error { return s.Read(ctx, fn) }, visit)
}

func pageAudit(f AuditFilter, end int64, read func(func(*Tx) error) error, visit func(AuditEntry) error) error {
	// The user's test stands alone, so that it uses the index.
	picked := `FROM audit WHERE id > $1 AND id <= $2 AND at >= $3 AND $4 IN ('', event) AND $5 = ''`
	if f.User != "" {
		picked = strings.Replace(picked, `$5 = ''`, `$5 = user_name`, 1)
	}
	args := func(n int) []any {
		return []any{f.After, end, millis(f.Since), string(f.Event), strings.ToLower(f.User), n}
	}
	if f.Last > 0 {
		if err := read(func(tx *Tx) error {
			return tx.row(`SELECT id `+picked+` ORDER BY id DESC LIMIT 1 OFFSET $6`, args(f.Last)...)(&f.After)
		}); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	for {
		var page []AuditEntry
		if err := read(func(tx *Tx) (err error) {
			page, err = all(tx, scanAudit, `SELECT id, record `+picked+` ORDER BY id LIMIT $6`, args(auditPage)...)
			return err
		}); err != nil {
			return err
		}
		for _, entry := range page {
			if err := visit(entry); err != nil {
				return err
			}
			f.After = entry.ID
		}
		if len(page) < auditPage {
			return nil
		}
	}
}

func scanAudit(scan scanner) (e AuditEntry, err error) {
	var text string
	if err = scan(&e.ID, &text); err == nil {
		err = json.Unmarshal([]byte(text), &e.Record)
	}
	return e, err
}
