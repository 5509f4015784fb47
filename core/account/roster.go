package account

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/trace/table"
)

const (
	nameColumn = iota
	groupsColumn
	unixColumn
)

var roster = table.Layout{Columns: []string{"name", "groups", "unix"}, Required: 1, MaxRows: 50_000}

// nearMisses are headers that mean one of the optional columns. Taken for a
// stranger's column, they would leave people outside their policy.
var nearMisses = map[string]string{"group": "groups", "unix account": "unix", "unix accounts": "unix", "unix user": "unix", "unix name": "unix"}

// Entry is one person to invite.
type Entry struct {
	Name string
	Line int
	Links
}

// ReadRoster reads a CSV file with the column name, and optionally groups and unix.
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

func readEntry(rows *table.Reader, thisHost string) (e Entry, err error) {
	list := func(column int) []string {
		return strings.FieldsFunc(rows.UTF8(column), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) })
	}
	e.Line = rows.Line()
	if e.Name, err = checkName("user", rows.Text(nameColumn)); err != nil {
		return e, err
	}
	if groups := list(groupsColumn); len(groups) > 0 {
		e.Groups = groups
	}
	for _, name := range list(unixColumn) {
		var unix store.UnixAccount
		if unix, err = ParseUnix(name, thisHost); err != nil {
			return e, err
		}
		e.Unix = append(e.Unix, unix)
	}
	return e, nil
}
