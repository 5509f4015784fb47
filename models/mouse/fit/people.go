package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tacit-auth/tacit/core/trace"
	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
)

// recording is the curves of one trace file.
type recording []curve.Curve

// person is someone's recordings, the longest first.
type person []recording

func (p person) all() recording { return slices.Concat(p...) }

// read returns the recordings that match a pattern, in the order of their names.
func read(folder, pattern string) ([]recording, error) {
	names, err := fs.Glob(os.DirFS(folder), pattern)
	if err != nil {
		return nil, err
	}
	var recordings []recording
	for _, name := range names {
		events, err := trace.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		recordings = append(recordings, slices.DeleteFunc(curve.All(events.Mouse), func(c curve.Curve) bool { return !feature.Usable(&c) }))
	}
	return recordings, nil
}

// folders lists the folders in one, which need not exist.
func folders(parent string) ([]string, error) {
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(parent, entry.Name()))
		}
	}
	return paths, err
}

// readPeople reads a folder that has a folder of traces for each person.
func readPeople(parent string) ([]person, error) {
	const leastPeople, leastCurves = 16, 20
	paths, err := folders(parent)
	if err != nil {
		return nil, err
	}
	if len(paths) < leastPeople {
		return nil, fmt.Errorf("%s holds %d people, and the model needs %d\nhint: give each person a folder of traces; see models/mouse/README.md",
			parent, len(paths), leastPeople)
	}
	var people []person
	for _, path := range paths {
		p, err := read(path, "*.csv*")
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(p, func(a, b recording) int { return len(b) - len(a) })
		if len(p) < 2 || len(p[1]) < leastCurves {
			return nil, fmt.Errorf("%s lacks two traces of %d curves or more\nhint: record each person in two sittings", path, leastCurves)
		}
		people = append(people, p)
	}
	return people, nil
}

// folds is the number of groups that are held out in turn.
const folds = 4

// split holds out one group of the people.
func split(people []person, fold int) (kept, heldOut []person) {
	for i, p := range people {
		if i%folds == fold {
			heldOut = append(heldOut, p)
		} else {
			kept = append(kept, p)
		}
	}
	return kept, heldOut
}
