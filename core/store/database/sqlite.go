package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/pressly/goose/v3"

	"github.com/tacit-auth/tacit/internal/durable"
)

const (
	sqliteReaders = 8
	// maxGroup bounds the writes that wait for one commit.
	maxGroup = 32
)

// Mode is what a SQLite file is opened for.
type Mode []string

// The modes, as pragmas.
var (
	// Live is for a store. Its log is cut back once a long reader, such as a backup, has let it grow.
	Live = Mode{"journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)", "secure_delete(ON)", "journal_size_limit(67108864)", "temp_store(MEMORY)"}
	// Draft is for a new file that is thrown away unless it is finished.
	Draft = Mode{"journal_mode(MEMORY)", "synchronous(OFF)", "cache_size(-65536)", "temp_store(MEMORY)"}
	// ReadOnly is for a finished draft.
	ReadOnly = Mode{"query_only(ON)"}
)

// sqlite lets the writes that are waiting share one transaction, each in a savepoint, so
// that a slow disk costs them one sync.
type sqlite struct {
	path    string
	db      *sql.DB
	readers chan *sqliteConn
	// writer is a lock that is granted in order. Its holder may use group.
	writer chan *sqliteConn
	group  *group
}

// group is the open transaction. Err is set before done is closed.
type group struct {
	size int
	done chan struct{}
	err  error
}

// SQLite opens a file that exists.
func SQLite(path string, mode Mode) (DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	pragmas := append([]string{fmt.Sprintf("busy_timeout(%d)", patience.Milliseconds())}, mode...)
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": pragmas}.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(0) // A connection that is given up must really close.
	s := &sqlite{path: path, db: db, readers: make(chan *sqliteConn, sqliteReaders), writer: make(chan *sqliteConn, 1)}
	for range sqliteReaders {
		s.readers <- &sqliteConn{db: db}
	}
	s.writer <- &sqliteConn{db: db}
	return s, nil
}

func (s *sqlite) String() string { return s.path }

func take(ctx context.Context, pool chan *sqliteConn) (*sqliteConn, error) {
	select {
	case conn := <-pool:
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *sqlite) Read(ctx context.Context, fn func(Conn) error) error {
	conn, err := take(ctx, s.readers)
	if err != nil {
		return err
	}
	defer func() { s.readers <- conn }()
	if err := conn.do("BEGIN"); err != nil {
		return err
	}
	defer conn.abandon()
	return fn(sqliteTx{conn, ctx})
}

func (s *sqlite) Write(ctx context.Context, fn func(Conn) error) error {
	g, err := s.join(ctx, fn)
	if g == nil {
		return err
	}
	// Queueing again lets in those who were waiting. The first to come round commits for all.
	// A refusal waits too, since it may rest on what another has written.
	select {
	case <-g.done:
	case conn := <-s.writer:
		if s.group == g {
			s.finish(conn, nil)
		}
		s.writer <- conn
	}
	if g.err != nil {
		return g.err
	}
	return err
}

// join runs fn in the open transaction, and returns that unless it is over.
func (s *sqlite) join(ctx context.Context, fn func(Conn) error) (_ *group, err error) {
	conn, err := take(ctx, s.writer)
	if err != nil {
		return nil, err
	}
	defer func() { s.writer <- conn }()
	if s.group == nil {
		if err := conn.do("BEGIN IMMEDIATE"); err != nil {
			return nil, err
		}
		s.group = &group{done: make(chan struct{})}
	}
	g, broken := s.group, errors.New("a write beside this one panicked")
	defer func() {
		if g.size++; broken != nil || g.size == maxGroup {
			s.finish(conn, broken)
		}
	}()
	if err := conn.do("SAVEPOINT one"); err != nil {
		broken = err
		return nil, err
	}
	switch err = fn(sqliteTx{conn, ctx}); {
	case err == nil:
		broken = conn.do("RELEASE one")
	case conn.do("ROLLBACK TO one") == nil:
		broken = conn.do("RELEASE one")
	default: // SQLite has ended the whole transaction, as it may when the disk is full.
		broken = unavailable(fmt.Errorf("a write beside this one failed: %s", err)) //nolint:errorlint // Its error is not the others'.
		return nil, err
	}
	return g, err
}

// finish commits the open transaction, or abandons it for a cause.
func (s *sqlite) finish(conn *sqliteConn, cause error) {
	if cause == nil {
		cause = conn.do("COMMIT")
	}
	if cause != nil {
		conn.abandon()
	}
	s.group.err = cause
	close(s.group.done)
	s.group = nil
}

func (s *sqlite) WriteAlone(ctx context.Context, fn func(Conn) error) error { return s.Write(ctx, fn) }

// AwaitEarlier has nothing to wait for, since writers take turns.
func (s *sqlite) AwaitEarlier(context.Context) error { return nil }

func (s *sqlite) Version(ctx context.Context) (int64, error) {
	return version(ctx, s, `SELECT count(*) > 0 FROM sqlite_schema WHERE name = $1`)
}

func (s *sqlite) Migrate(ctx context.Context, to int64) error {
	return migrate(ctx, s.db, goose.DialectSQLite3, "sqlite", to)
}

func (s *sqlite) Lock(context.Context) (func(), error) { return durable.Lock(filepath.Dir(s.path)) }

// Scrub empties the write-ahead log. Writers wait meanwhile, so it gives a reader
// little time, and leaves the rest to the next call.
func (s *sqlite) Scrub(ctx context.Context) error {
	conn, err := take(ctx, s.writer)
	if err != nil {
		return err
	}
	defer func() { s.writer <- conn }()
	if s.group != nil {
		s.finish(conn, nil)
	}
	return errors.Join(conn.do("PRAGMA busy_timeout(100)"), conn.do("PRAGMA wal_checkpoint(TRUNCATE)"),
		conn.do(fmt.Sprintf("PRAGMA busy_timeout(%d)", patience.Milliseconds())))
}

func (s *sqlite) Close() (err error) {
	for _, pool := range []chan *sqliteConn{s.writer, s.readers} {
		var conns []*sqliteConn
		for range cap(pool) {
			conn := <-pool
			if pool == s.writer && s.group != nil {
				s.finish(conn, nil)
			}
			conns, err = append(conns, conn), errors.Join(err, conn.close())
		}
		for _, conn := range conns { // Later calls fail, and do not hang.
			defer func() { pool <- conn }()
		}
	}
	return errors.Join(err, s.db.Close())
}
