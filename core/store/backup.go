package store

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/seal"
	"github.com/tacit-auth/tacit/core/store/database"
	"github.com/tacit-auth/tacit/internal/durable"
)

// A backup is a SQLite database in the store's format, whichever database it came from,
// so the store's migrations keep old ones readable. One more table holds its time and a
// digest of its rows, keyed so that nobody without the key file can alter it unnoticed.

// Contents describe a backup.
type Contents struct {
	Made time.Time
	// Rows are counted by table.
	Rows map[string]int
	// KeyID names the newest key that it needs.
	KeyID string
}

// Backup writes the store, as it is at one instant, to a new file. Others can go on using it.
func (s *Store) Backup(ctx context.Context, path string) (c Contents, err error) {
	if _, err := os.Lstat(path); err == nil {
		return c, fmt.Errorf("%s exists, and a backup replaces no file\nhint: choose another name", path)
	}
	err = durable.Build(path, func(draft string) error {
		file, err := database.SQLite(draft, database.Draft)
		if err != nil {
			return err
		}
		if err = file.Migrate(ctx, s.format); err == nil {
			err = file.Write(ctx, func(to database.Conn) (err error) {
				c, err = s.dump(ctx, to)
				return err
			})
		}
		return errors.Join(err, file.Close())
	})
	return c, err
}

func (s *Store) dump(ctx context.Context, to database.Conn) (c Contents, err error) {
	tables, err := tablesOf(s.newTx(to))
	if err != nil {
		return c, err
	}
	var t transfer
	if err := s.Read(ctx, func(from *Tx) error {
		if err := from.admit(); err != nil {
			return err
		}
		c.Made, c.KeyID = from.Now, from.key.ID()
		return t.run(from, to, tables, "")
	}); err != nil {
		return c, err
	}
	c.Rows = t.rows
	if _, err := to.Exec(`CREATE TABLE backup (made_at INTEGER NOT NULL, digest BLOB NOT NULL) STRICT`, nil); err != nil {
		return c, err
	}
	_, err = to.Exec(`INSERT INTO backup VALUES ($1, $2)`, []any{millis(c.Made), t.digest(s.hasher)})
	return c, err
}

// Restoration says what to make of the single-use things in a backup.
type Restoration struct {
	// Moved says that the store was not used after the backup, so that they are all still unspent.
	// Otherwise its tickets are left out, and TOTP steps count as spent up to SpentStep.
	Moved     bool
	SpentStep int64
}

// Restore fills a database that holds no store from a backup, wholly or not at all.
func Restore(ctx context.Context, o Options, path string, how Restoration) (c Contents, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	file, err := database.SQLite(path, database.ReadOnly)
	if err != nil {
		return c, err
	}
	o.Clock, o.Create = time.Now, true
	backup := &Store{db: file, options: o, format: database.Latest()}
	defer backup.Close()
	format, digest, err := backup.describe(ctx, &c)
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}

	s, err := connect(o)
	if err != nil {
		return c, err
	}
	defer s.Close()
	s.keys, s.hasher = backup.keys, backup.hasher
	unlock, err := s.db.Lock(ctx)
	if err != nil {
		return c, err
	}
	defer unlock()
	if have, keyring, err := s.inspect(ctx); err != nil {
		return c, fmt.Errorf("%s: %w", s.db, err)
	} else if keyring != nil || have > format {
		return c, fmt.Errorf("%s holds a store, and a restore overwrites none\nhint: stop the server and move %s and its -wal file away, or name an empty PostgreSQL database",
			s.db, databaseFile)
	}
	if err := s.db.Migrate(ctx, format); err != nil {
		return c, err
	}
	if err := backup.Read(ctx, func(from *Tx) error {
		return s.db.WriteAlone(ctx, func(to database.Conn) (err error) {
			if c.Rows, err = s.load(from, to, digest, how); err != nil {
				return err
			}
			tx := s.newTx(to)
			tx.key = s.keys.Newest()
			record := audit.Record{Event: audit.Restored, Reason: "an admin restored the backup of " + c.Made.Format(time.RFC3339)}
			if how.Moved {
				return tx.Audit(record)
			}
			return errors.Join(tx.exec(`UPDATE totp SET last_step = $1 WHERE last_step < $1`, how.SpentStep), tx.auditAfterGap(record))
		})
	}); err != nil {
		return c, fmt.Errorf("nothing was restored from %s: %w", path, err)
	}
	return c, errors.Join(s.db.Migrate(ctx, s.format), s.db.Scrub(ctx))
}

// describe reads the head of a backup, and takes up its key.
func (s *Store) describe(ctx context.Context, c *Contents) (format int64, digest []byte, err error) {
	if err := s.Read(ctx, func(tx *Tx) error {
		return tx.row(`SELECT made_at, digest FROM backup`)((*instant)(&c.Made), &digest)
	}); err != nil {
		return 0, nil, fmt.Errorf("it is not a whole file from tacit backup: %w", err)
	}
	format, keyring, err := s.inspect(ctx)
	if err != nil {
		return 0, nil, err
	}
	c.KeyID = seal.KeyID(keyring)
	return format, digest, s.unlock(keyring)
}

func (s *Store) load(from *Tx, to database.Conn, digest []byte, how Restoration) (rows map[string]int, err error) {
	tables, err := tablesOf(from)
	if err != nil {
		return nil, err
	}
	var t transfer
	leaveOut := "tickets"
	if how.Moved {
		leaveOut = ""
	}
	if err := t.run(from, to, tables, leaveOut); err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare(t.digest(s.hasher), digest) != 1 {
		return nil, errors.New("it was damaged or changed after it was made")
	}
	return t.rows, nil
}
