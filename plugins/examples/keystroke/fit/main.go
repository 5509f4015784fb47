// Command fit prints model.json, given a folder with one folder for each subject. That
// holds the traces owner*.csv.gz, and other*.csv.gz in which others typed the same.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"slices"

	"github.com/tacit-auth/tacit/plugins/examples/keystroke/rhythm"
)

const enrolEntries, folds = 6, 4

// trial is one entry against one profile. The trials of each label weigh 1 together.
type trial struct {
	rhythm.Tally
	genuine bool
	weight  float64
}

func main() {
	if log.SetFlags(0); len(os.Args) != 2 {
		log.Fatal("usage: go run ./fit FOLDER >model.json")
	}
	subjects, err := readSubjects(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	crossValidate(subjects)
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", " ")
	if err := out.Encode(fit(subjects)); err != nil {
		log.Fatal(err)
	}
}

// trials enrols each subject from their first entries, and again from their last.
func trials(subjects []subject, crowd rhythm.Crowd) (all []trial) {
	counts := map[bool]float64{}
	for _, s := range subjects {
		backwards := slices.Clone(s.owner)
		slices.Reverse(backwards)
		for _, own := range [][][]rhythm.Stroke{s.owner, backwards} {
			profile, rest := rhythm.NewProfile(slices.Concat(own[:enrolEntries]...), crowd), own[enrolEntries:]
			for i, entry := range slices.Concat(rest, s.others) {
				t := trial{genuine: i < len(rest)}
				for _, stroke := range entry {
					t.Add(stroke, profile, crowd)
				}
				all = append(all, t)
				counts[t.genuine]++
			}
		}
	}
	for i := range all {
		all[i].weight = 1 / counts[all[i].genuine]
	}
	return all
}

// fit weighs the times first, without the habits, so that sharing the owner's earns nothing.
func fit(subjects []subject) (m rhythm.Model) {
	var strokes []rhythm.Stroke
	for _, s := range subjects {
		strokes = append(strokes, slices.Concat(slices.Concat(s.owner, s.others)...)...)
	}
	m.Crowd = rhythm.NewCrowd(strokes)
	all := trials(subjects, m.Crowd)
	m.Weights = logistic(all, func(t trial) ([]float64, float64) {
		terms := t.Terms()
		for i := range terms {
			terms[i] *= t.Support()
		}
		return terms, 0
	})
	m.Unfamiliar = logistic(all, func(t trial) ([]float64, float64) { return []float64{t.Unfamiliar()}, m.Ratio(t.Tally) })[0]
	return m
}

// crossValidate reports on subjects that the model has not seen. It is for choosing
// between designs; tacit eval measures the result.
func crossValidate(subjects []subject) {
	cost, matched := 0.0, map[bool]float64{}
	for fold := range folds {
		from, to := fold*len(subjects)/folds, (fold+1)*len(subjects)/folds
		m := fit(slices.Concat(subjects[:from], subjects[to:]))
		for _, t := range trials(subjects[from:to], m.Crowd) {
			against := m.Ratio(t.Tally)
			if against >= math.Log(100) {
				matched[t.genuine] += t.weight / folds
			}
			if t.genuine {
				against = -against
			}
			cost += t.weight * math.Log2(1+math.Exp(against)) / 2 / folds
		}
	}
	fmt.Fprintf(os.Stderr, "cross-validated: Cllr %.3f; %.1f%% of owners and %.1f%% of others reach 100 to 1\n", cost, 100*matched[true], 100*matched[false])
}
