package store

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
)

// Audit adds a record. It is kept if and only if the change that it describes is.
func (tx *Tx) Audit(r audit.Record) error {
	r.Time = tx.Now.UTC().Truncate(time.Millisecond)
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO audit (at, event, user_name, record) VALUES ($1, $2, $3, $4)`, millis(r.Time), r.Event, r.User, string(text))
}

// AuditFilter picks records. Its zero value picks all.
type AuditFilter struct {
	User  string
	Event audit.Event
	Since time.Time
	// Last keeps only so many of the newest.
	Last int
}

// EachAudit visits records, oldest first.
func (tx *Tx) EachAudit(f AuditFilter, visit func(audit.Record) error) error {
	picked := `at >= $1 AND ($3 = '' OR event = $3)`
	if f.User != "" {
		picked += ` AND user_name = $2` // on its own, so that it uses the index
	}
	return tx.each(func(scan scanner) error {
		var text []byte
		var r audit.Record
		if err := scan(&text); err != nil {
			return err
		}
		if err := json.Unmarshal(text, &r); err != nil {
			return err
		}
		return visit(r)
	}, `SELECT record FROM audit WHERE `+picked+` AND id > coalesce(
		(SELECT id FROM audit WHERE $4 > 0 AND `+picked+` ORDER BY id DESC LIMIT 1 OFFSET $4), 0) ORDER BY id`,
		millis(f.Since), strings.ToLower(f.User), f.Event, f.Last)
}
