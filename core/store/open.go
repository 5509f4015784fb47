package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/tacit-auth/tacit/core/seal"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	databaseFile = "tacit.db"
	keyCheck     = "key check"
)

// Options say where a store is.
type Options struct {
	Dir     string
	KeyFile string
	// Create makes the folder, the key and the database if they are missing.
	// Only the server sets it, so that they belong to the server's account.
	Create bool
	// Clock defaults to [time.Now].
	Clock func() time.Time
}

// Open opens the store and migrates it. It writes nothing to a database that is
// newer than this program, or that was made under another key.
func Open(ctx context.Context, o Options) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(o.Dir, databaseFile))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !o.Create {
			return nil, fmt.Errorf("there is no store in %s\nhint: start tacit serve once, or name the right file with --config", o.Dir)
		}
		if err := create(path, o.KeyFile); err != nil {
			return nil, fmt.Errorf("creating the store: %w", err)
		}
	} else if err != nil {
		return nil, fmt.Errorf("%w\nhint: run this as root or as the server's account", err)
	}
	key, err := seal.Load(o.KeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("key file %s is missing, and %s cannot be read without it\nhint: restore it from a backup", o.KeyFile, path)
	} else if err != nil {
		return nil, err
	}

	dsn := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)", "secure_delete(ON)"},
	}.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	s := &Store{db: db, key: key, clock: o.Clock, writer: make(chan struct{}, 1)}
	if s.clock == nil {
		s.clock = time.Now
	}
	if err := s.migrate(ctx); err != nil {
		if errors.Is(err, seal.ErrBroken) {
			err = fmt.Errorf("it was made under another key than %s\nhint: restore the key that belongs to it", o.KeyFile)
		}
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return s, nil
}

// Exists reports whether a folder may hold a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// create makes the key first, so that no database ever exists without one.
// SQLite gives its other files the mode of the database.
func create(path, keyFile string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(keyFile); errors.Is(err, fs.ErrNotExist) {
		if err := seal.Create(keyFile); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, files)
	if err != nil {
		return err
	}
	have, want, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if have > want {
		return fmt.Errorf("its format is version %d, and this Tacit knows up to %d\nhint: upgrade Tacit", have, want)
	}
	checkKey := func() error {
		return s.Write(ctx, func(tx *Tx) error {
			_, err := tx.Secret(keyCheck)
			if errors.Is(err, ErrNotFound) {
				return tx.SetSecret(keyCheck, []byte(keyCheck))
			}
			return err
		})
	}
	if have > 0 {
		if err := checkKey(); err != nil || have == want {
			return err
		}
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	return checkKey()
}
