package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/seal"
	"github.com/tacit-auth/tacit/core/store/database"
	"github.com/tacit-auth/tacit/internal/durable"
)

const databaseFile = "tacit.db"

// Options say where a store is.
type Options struct {
	// Database is a PostgreSQL URL. Without one the store is a SQLite file in Dir.
	Database string
	Dir      string
	KeyFile  string
	// Create makes the folder, the key and the tables if they are missing, and migrates an
	// older format. Only the server sets it: a newer command must not strand a running one.
	Create bool
	// AuditRetention is how long [Store.Sweep] keeps audit records, and 0 for ever.
	AuditRetention time.Duration
	// Audited is told of each record once it is durable.
	Audited func(audit.Record)

	// Clock defaults to [time.Now]. Rehearse has every write run twice, as after a conflict.
	// Both are for tests.
	Clock    func() time.Time
	Rehearse bool
}

// Open writes nothing to a database that is newer than this program, or that was
// made under another key.
func Open(ctx context.Context, o Options) (*Store, error) {
	s, err := connect(o)
	if err != nil {
		return nil, err
	}
	if err := s.setUp(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", s.db, err), s.Close())
	}
	return s, nil
}

// Exists reports whether a folder may hold a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseFile))
	return !errors.Is(err, fs.ErrNotExist)
}

const startHint = "\nhint: start tacit serve once, or name the right file with --config"

func connect(o Options) (s *Store, err error) {
	if o.Clock == nil {
		o.Clock = time.Now
	}
	if o.Audited == nil {
		o.Audited = ignore
	}
	if o.Create {
		if err := os.MkdirAll(o.Dir, 0o700); err != nil {
			return nil, fmt.Errorf("making the data folder: %w", err)
		}
	}
	s = &Store{options: o, format: database.Latest()}
	if o.Database != "" {
		s.db, err = database.PostgreSQL(o.Database)
		return s, err
	}
	path := filepath.Join(o.Dir, databaseFile)
	switch _, err := os.Stat(path); {
	case err == nil:
	case !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w\nhint: run this as root or as the server's account", err)
	case !o.Create:
		return nil, fmt.Errorf("there is no store in %s"+startHint, o.Dir)
	default: // SQLite gives its other files the mode and the owner of this one.
		if err := durable.Create(path, nil); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("creating the store: %w", err)
		}
	}
	s.db, err = database.SQLite(path, database.Live)
	return s, err
}

func checkFormat(have, want int64) error {
	if have > want {
		return fmt.Errorf("its format is version %d, and this Tacit knows up to %d\nhint: upgrade Tacit", have, want)
	}
	return nil
}

// inspect returns the format, and the keyring of a store that has ever been used.
func (s *Store) inspect(ctx context.Context) (format int64, keyring []byte, err error) {
	if format, err = s.db.Version(ctx); err != nil || format == 0 {
		return 0, nil, err
	}
	if err := checkFormat(format, s.format); err != nil {
		return 0, nil, err
	}
	err = s.Read(ctx, func(tx *Tx) error { return tx.row(`SELECT sealed FROM keyring`)(&keyring) })
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return format, keyring, err
}

func (s *Store) setUp(ctx context.Context) error {
	if s.options.Create {
		unlock, err := s.db.Lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	format, keyring, err := s.inspect(ctx)
	switch {
	case err != nil:
		return err
	case keyring == nil && s.options.Create:
		return s.create(ctx)
	case keyring == nil:
		return errors.New("it holds no store" + startHint)
	}
	if err := s.unlock(keyring); err != nil || format == s.format {
		return err
	}
	if !s.options.Create {
		return fmt.Errorf("its format is version %d, and this Tacit uses %d\nhint: restart tacit serve, which migrates it", format, s.format)
	}
	return s.db.Migrate(ctx, s.format)
}

// create makes the key first, so that no store ever exists without one.
func (s *Store) create(ctx context.Context) (err error) {
	if s.options.Database != "" && Exists(s.options.Dir) {
		return fmt.Errorf("it is empty, while %s holds a SQLite store\nhint: move that over with tacit backup and tacit restore --move or, to start afresh, move %s away",
			s.options.Dir, databaseFile)
	}
	if _, err := os.Stat(s.options.KeyFile); errors.Is(err, fs.ErrNotExist) {
		if err := seal.Create(s.options.KeyFile); err != nil {
			return fmt.Errorf("creating the key file: %w", err)
		}
	}
	if s.keys, err = seal.Load(s.options.KeyFile); err != nil {
		return err
	}
	if err := s.db.Migrate(ctx, s.format); err != nil {
		return err
	}
	s.hasher = seal.NewHasher()
	return s.db.WriteAlone(ctx, func(conn database.Conn) error {
		_, err := conn.Exec(`INSERT INTO keyring (id, sealed, rotating) VALUES (1, $1, FALSE)`, []any{s.keys.Newest().Seal(s.hasher, keyringLabel)})
		return err
	})
}
