// Package store keeps all of Tacit's state in SQLite. It seals secrets, profiles
// and recordings on the way in, so no other package handles the key.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/tacit-auth/tacit/core/seal"
)

// ErrNotFound means that a row does not exist, or has expired.
var ErrNotFound = errors.New("not found")

// Store is safe for concurrent use, also by several processes.
type Store struct {
	db    *sql.DB
	key   *seal.Key
	clock func() time.Time
	// writer queues this process's writers, which is fairer than SQLite's polling.
	writer chan struct{}
}

// Tx is one transaction.
type Tx struct {
	// Now is the time for everything that is decided in it.
	Now time.Time
	ctx context.Context
	sql *sql.Tx
	key *seal.Key
}

// Now is the store's time, outside a transaction.
func (s *Store) Now() time.Time { return s.clock() }

// Read runs fn on a consistent view.
func (s *Store) Read(ctx context.Context, fn func(*Tx) error) error {
	return s.run(ctx, &sql.TxOptions{ReadOnly: true}, fn)
}

// Write runs fn with no other writer, and keeps all that it did, durably, or,
// if it returns an error, nothing. Fn must not wait for a plugin or a peer.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	select {
	case s.writer <- struct{}{}:
		defer func() { <-s.writer }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.run(ctx, nil, fn)
}

func (s *Store) run(ctx context.Context, options *sql.TxOptions, fn func(*Tx) error) error {
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only when the transaction is over already.
	if err := fn(&Tx{Now: s.clock(), ctx: ctx, sql: tx, key: s.key}); err != nil {
		return err
	}
	return tx.Commit()
}

// Sweep deletes expired tickets, and empties the write-ahead log, which would
// otherwise keep copies of deleted rows.
func (s *Store) Sweep(ctx context.Context) error {
	err := s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`DELETE FROM tickets WHERE expires_at <= $1`, tx.Now.UnixMilli())
	})
	if err == nil {
		_, err = s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}

// Close waits for the transactions under way.
func (s *Store) Close() error { return s.db.Close() }

// NewID returns a random name for a row. It is no secret.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.sql.ExecContext(tx.ctx, query, args...)
	return err
}

// changed reports whether the statement touched a row.
func (tx *Tx) changed(query string, args ...any) (bool, error) {
	result, err := tx.sql.ExecContext(tx.ctx, query, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

type scanner func(dest ...any) error

func (tx *Tx) row(query string, args ...any) scanner {
	return func(dest ...any) error {
		err := tx.sql.QueryRowContext(tx.ctx, query, args...).Scan(dest...)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNotFound
		}
		return err
	}
}

func (tx *Tx) each(visit func(scanner) error, query string, args ...any) error {
	rows, err := tx.sql.QueryContext(tx.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.Scan); err != nil {
			return err
		}
	}
	return rows.Err()
}

func all[T any](tx *Tx, read func(scanner) (T, error), query string, args ...any) ([]T, error) {
	items := []T{}
	err := tx.each(func(scan scanner) error {
		item, err := read(scan)
		items = append(items, item)
		return err
	}, query, args...)
	return items, err
}

// millis stores a time as Unix milliseconds, and the zero time as 0.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// instant reads what millis wrote.
type instant time.Time

func (i *instant) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return errors.New("a stored time is not an integer")
	}
	if ms != 0 {
		*i = instant(time.UnixMilli(ms).UTC())
	}
	return nil
}
