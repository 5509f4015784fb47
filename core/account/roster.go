package account

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/trace/table"
)

const (
	nameColumn = iota
	groupsColumn
	unixColumn
	upstreamColumn
)

var roster = table.Layout{Columns: []string{"name", "groups", "unix", "upstream"}, Required: 1, MaxRows: 50_000}

// nearMisses are headers that mean one of the optional columns. Taken for a
// stranger's column, they would leave people outside their policy.
var nearMisses = map[string]string{"group": "groups", "unix account": "unix", "unix accounts": "unix", "unix user": "unix", "unix name": "unix"}

// Entry is one person to invite.
type Entry struct {
	Name string
	Line int
	Links
}

// ReadRoster reads a CSV file with the column name, and optionally groups, unix and upstream.
// It also returns the headers of any other columns, which it ignores.
func ReadRoster(file string, r io.Reader, thisHost string) (entries []Entry, ignored []string, err error) {
	rows, err := table.NewReader(file, r, roster)
	if err != nil {
		return nil, nil, err
	}
	ignored = rows.Others(rows.Header())
	for _, header := range ignored {
		if meant := nearMisses[strings.ReplaceAll(strings.ToLower(header), "_", " ")]; meant != "" {
			return nil, nil, fmt.Errorf("%s: the column %q is unknown\nhint: call it %s", file, header, meant)
		}
	}
	lines := map[string]int{}
	for rows.Next() {
		entry, err := readEntry(rows, thisHost)
		if err != nil {
			rows.Fail("%w", err)
		} else if first, twice := lines[entry.Name]; twice {
			rows.Fail("%s is on line %d too", entry.Name, first)
		}
		entries, lines[entry.Name] = append(entries, entry), entry.Line
	}
	if err = rows.Err(); err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s names nobody under its header", file)
	}
	return entries, ignored, err
}

// list splits a cell at spaces or else at punctuation, since with both a space is part of a name.
func list(rows *table.Reader, column int) (names []string) {
	text := rows.UTF8(column)
	if rows.Word(column) == "" {
		return nil
	}
	if !strings.ContainsAny(text, ",;|") {
		return strings.Fields(text)
	}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|", r) }) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func readEntry(rows *table.Reader, thisHost string) (e Entry, err error) {
	e.Line, e.Groups = rows.Line(), list(rows, groupsColumn)
	if rows.Word(upstreamColumn) != "" {
		e.Account = rows.UTF8(upstreamColumn)
	}
	if e.Name, err = checkName("user", rows.Text(nameColumn)); err != nil {
		return e, err
	}
	for _, group := range e.Groups {
		if _, err := checkName("group", group); err != nil {
			return e, err
		}
	}
	for _, name := range list(rows, unixColumn) {
		var unix store.UnixAccount
		if unix, err = ParseUnix(name, thisHost); err != nil {
			return e, err
		}
		e.Unix = append(e.Unix, unix)
	}
	return e, nil
}

// CheckRoster finds the Unix accounts that belong to someone else, in the store or in the roster.
func CheckRoster(tx *store.Tx, file string, entries []Entry) error {
	owners := map[store.UnixAccount]string{}
	for _, entry := range entries {
		for _, unix := range entry.Unix {
			stored, err := tx.UserOf(unix)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if owners[unix] = cmp.Or(stored.Name, owners[unix], entry.Name); owners[unix] != entry.Name {
				return fmt.Errorf("%s:%d: %s is linked to %s already", file, entry.Line, unix, owners[unix])
			}
		}
	}
	return nil
}
