package main

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tacit-auth/tacit/plugins/examples/keystroke/rhythm"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// subject is one text, as its owner typed it and as others did.
type subject struct {
	owner, others [][]rhythm.Stroke
}

func readSubjects(dir string) (subjects []subject, err error) {
	folders, err := os.ReadDir(dir)
	for _, folder := range folders {
		var s subject
		if s.owner, err = readEntries(filepath.Join(dir, folder.Name(), "owner*.csv.gz")); err == nil {
			s.others, err = readEntries(filepath.Join(dir, folder.Name(), "other*.csv.gz"))
		}
		if err != nil {
			return nil, err
		}
		if len(s.owner) > enrolEntries && len(s.others) > 0 {
			subjects = append(subjects, s)
		}
	}
	if err == nil && len(subjects) < folds {
		err = fmt.Errorf("%s has %d subjects with over %d entries of their own and one of someone else's, and %d are needed", dir, len(subjects), enrolEntries, folds)
	}
	return subjects, err
}

func readEntries(pattern string) (entries [][]rhythm.Stroke, err error) {
	files, err := filepath.Glob(pattern)
	for _, file := range files {
		events, err := readKeys(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		entries = append(entries, rhythm.Strokes(events))
	}
	return entries, err
}

func readKeys(path string) (events []sdk.KeyEvent, err error) {
	file, err := os.Open(path) //nolint:gosec // The user named its folder.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	t, source, event, key := slices.Index(rows[0], "t_ms"), slices.Index(rows[0], "source"), slices.Index(rows[0], "event"), slices.Index(rows[0], "key")
	if min(t, source, event, key) < 0 {
		return nil, fmt.Errorf("the header %q lacks t_ms, source, event or key", rows[0])
	}
	for _, row := range rows[1:] {
		if row[source] != string(sdk.Key) {
			continue
		}
		ms, err := strconv.ParseFloat(row[t], 64)
		if err != nil {
			return nil, err
		}
		events = append(events, sdk.KeyEvent{T: ms, Key: row[key], Action: map[string]sdk.Action{"down": sdk.Down, "up": sdk.Up}[row[event]]})
	}
	return events, nil
}
