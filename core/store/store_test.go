package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/core/account"
	"github.com/tacit-auth/tacit/core/enginetest"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/seal"
	"github.com/tacit-auth/tacit/core/store"
)

func execute(t *testing.T, dir, statement string, args ...any) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "tacit.db"))
	if err == nil {
		_, err = db.Exec(statement, args...)
	}
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
}

func onDisk(t *testing.T, dir string) (all []byte) {
	for _, name := range []string{"tacit.db", "tacit.db-wal"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			t.Fatal(err)
		}
		all = append(all, content...)
	}
	return all
}

func TestOpeningRefusesAndWritesNothing(t *testing.T) {
	for want, spoil := range map[string]func(t *testing.T, dir, key string) error{
		"is missing":             func(_ *testing.T, _, key string) error { return os.Remove(key) },
		"made under another key": func(_ *testing.T, _, key string) error { return errors.Join(os.Remove(key), seal.Create(key)) },
		"open to other accounts": func(_ *testing.T, _, key string) error { return os.Chmod(key, 0o644) },
		"hexadecimal digits":     func(_ *testing.T, _, key string) error { return os.Truncate(key, 10) },
		"version 999": func(t *testing.T, dir, _ string) error {
			execute(t, dir, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
			return nil
		},
	} {
		t.Run(want, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a folder?with#signs")
			if want == "version 999" {
				dir = t.TempDir()
			}
			options := store.Options{Dir: dir, KeyFile: filepath.Join(dir, "key"), Create: true}
			s, err := store.Open(t.Context(), options)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(s.Close(), spoil(t, dir, options.KeyFile)); err != nil {
				t.Fatal(err)
			}
			before := onDisk(t, dir)
			if _, err := store.Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
			if len(before) == 0 || !bytes.Equal(before, onDisk(t, dir)) {
				t.Fatal("the database changed")
			}
		})
	}
}

func TestNoFileIsOpenToOtherAccounts(t *testing.T) {
	e := enginetest.New(t)
	e.Enrol("owner", "laptop")
	entries, err := os.ReadDir(e.Dir)
	if e.Check(err); len(entries) != 4 {
		t.Fatalf("got %v", entries)
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", entry.Name(), info.Mode(), err)
		}
	}
}

func TestSecretsAndBiometricsAreNotOnDiskInTheClear(t *testing.T) {
	e := enginetest.New(t)
	owner := e.Enrol("owner", "laptop")
	secrets := [][]byte{[]byte(owner.Prompt("laptop").Token), []byte(owner.RecoveryCodes[0]), []byte(factor.Normalise(owner.RecoveryCodes[0]))}
	source := owner.Summary().Sources[0].Source
	e.Write(func(tx *store.Tx) error {
		secret, _, err := tx.TOTP(owner.ID)
		profiles, err2 := tx.Profiles(source)
		recordings, err3 := tx.Recordings(profiles[0])
		secrets = append(secrets, []byte(secret), profiles[0].Template, recordings[0].Events)
		return errors.Join(err, err2, err3)
	})
	disk := onDisk(t, e.Dir)
	if !bytes.Contains(disk, []byte(owner.ID)) {
		t.Fatal("these are not the store's files")
	}
	for _, secret := range secrets {
		if bytes.Contains(disk, secret) {
			t.Errorf("found %q", secret)
		}
	}
}

func TestSealedDataDoesNotOpenForAnotherUser(t *testing.T) {
	e := enginetest.New(t)
	owner, thief := e.Enrol("owner", "laptop"), e.Enrol("thief", "laptop")
	source, thiefs := owner.Summary().Sources[0].Source, thief.Summary().Sources[0].Source
	execute(t, e.Dir, `UPDATE totp SET sealed = (SELECT sealed FROM totp WHERE user_id = $1)`, thief.ID)
	execute(t, e.Dir, `UPDATE profiles SET source_id = $1 WHERE source_id = $2`, source.ID, thiefs.ID)
	e.Write(func(tx *store.Tx) error {
		_, _, totpErr := tx.TOTP(owner.ID)
		_, profileErr := tx.Profiles(source)
		if !errors.Is(totpErr, seal.ErrBroken) || !errors.Is(profileErr, seal.ErrBroken) {
			t.Errorf("got %v and %v", totpErr, profileErr)
		}
		return nil
	})
}

func TestErasingAUserLeavesNothingOfTheirsAndTouchesNoOther(t *testing.T) {
	e := enginetest.New(t)
	owner, colleague := e.Enrol("owner", "laptop"), e.Enrol("colleague", "laptop")
	owner.Prompt("laptop").Try(1)
	e.Write(func(tx *store.Tx) error { return account.Delete(tx, owner.User) })
	e.Check(e.Store.Sweep(t.Context()))
	if bytes.Contains(onDisk(t, e.Dir), []byte(owner.ID)) {
		t.Error("their rows are still on disk")
	}
	if colleague.Prompt("laptop").Try(5).Approval == "" {
		t.Error("the colleague no longer passes")
	}
}

func TestAFailedTransactionKeepsNothing(t *testing.T) {
	e := enginetest.New(t)
	before, failure := e.Dump(), errors.New("failure")
	err := e.Store.Write(t.Context(), func(tx *store.Tx) error {
		_, err := account.Invite(tx, "owner", account.Links{})
		return errors.Join(err, failure)
	})
	if !errors.Is(err, failure) || e.Dump() != before {
		t.Fatalf("got %v", err)
	}
}

func TestAPluginsFingerprintsPushOutOnlyItsOwn(t *testing.T) {
	e := enginetest.New(t)
	user, old := e.Enrol("ada", "laptop").ID, []uint64{7}
	e.Write(func(tx *store.Tx) error {
		return errors.Join(tx.RememberFingerprints(user, "quiet", old, false), tx.RememberFingerprints(user, "flood", old, false))
	})
	execute(t, e.Dir, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <= 100000)
		INSERT INTO fingerprints (user_id, plugin, hash, enrolled, seen_at) SELECT $1, 'flood', CAST(i AS BLOB), 0, $2 FROM n`, user, e.Now().UnixMilli()+1)
	e.Write(func(tx *store.Tx) error { return tx.TrimFingerprints(user) })
	for plugin, want := range map[string]int{"quiet": 1, "flood": 0} {
		e.Write(func(tx *store.Tx) error {
			n, err := tx.CountFingerprints(user, plugin, old)
			if n != want {
				t.Errorf("%s has %d left, want %d", plugin, n, want)
			}
			return err
		})
	}
}
