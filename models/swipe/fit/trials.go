package main

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tacit-auth/tacit/plugins/swipe/matcher"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

var (
	// looks are the amounts of evidence that are calibrated.
	looks = []float64{1, 3, 6, 10, 20, 30}
	// enrolments are the numbers of swipes that are enrolled.
	enrolments = []int{20, 50, 120, 1000}
)

// Each enrolment meets this many runs of swipes.
const genuineRuns, impostorRuns = 8, 24

// trial is one look at a run of swipes.
type trial struct {
	tally   matcher.Tally
	genuine bool
	dataSet int
	// full marks an enrolment with at least what guided enrolment collects, or the whole sitting.
	full bool
}

type embedded struct {
	sitting
	embeddings [][]float32
}

func embed(net *network.Network, sittings []sitting) ([]embedded, error) {
	all := make([]embedded, len(sittings))
	for i, s := range sittings {
		embeddings, err := net.Embed(context.Background(), s.swipes)
		if err != nil {
			return nil, err
		}
		all[i] = embedded{s, embeddings}
	}
	return all, nil
}

// alike reports whether two sittings may have been on one device, as an owner's
// and an impostor's are.
func (e embedded) alike(other embedded) bool {
	a, b := e.swipes[0].Points[0], other.swipes[0].Points[0]
	return e.dataSet == other.dataSet && a.Width == b.Width && a.Height == b.Height
}

// play enrols each sitting, and tries it with its owner's other sittings and
// with other people's.
func play(m *matcher.Matcher, sittings []embedded) []trial {
	random := rand.New(rand.NewPCG(2, 2)) //nolint:gosec // a fixed seed makes the same model every time
	var trials []trial
	for i, enrolled := range sittings {
		var own, others []embedded
		for j, other := range sittings {
			switch {
			case i == j || !enrolled.alike(other):
			case other.person == enrolled.person:
				own = append(own, other)
			default:
				others = append(others, other)
			}
		}
		if len(own) == 0 || len(others) == 0 {
			continue
		}
		for _, size := range enrolments {
			template := m.Enrol(enrolled.sample(size))
			for run := range genuineRuns + impostorRuns {
				t := trial{genuine: run < genuineRuns, dataSet: enrolled.dataSet, full: size >= min(120, len(enrolled.swipes))}
				from := others
				if t.genuine {
					from = own
				}
				trials = from[random.IntN(len(from))].run(m, template, t, random, trials)
			}
			if size >= len(enrolled.swipes) {
				break
			}
		}
	}
	return trials
}

// sample returns a smaller enrolment: a few short stretches of the sitting,
// since swipes that follow each other are more alike than the rest.
func (e embedded) sample(size int) matcher.Embeddings {
	const stretches = 2
	var owner matcher.Embeddings
	for i, swipe := range e.swipes {
		if i%((len(e.swipes)+1)/stretches) < size/stretches {
			owner[swipe.Kind()] = append(owner[swipe.Kind()], e.embeddings[i])
		}
	}
	for kind := range stroke.Kinds {
		owner[kind] = matcher.Spread(owner[kind], matcher.MostOfKind)
	}
	return owner
}

// run appends a trial for each look at consecutive swipes, from a random start.
func (e embedded) run(m *matcher.Matcher, template *matcher.Template, t trial, random *rand.Rand, trials []trial) []trial {
	longest := looks[len(looks)-1]
	for i := random.IntN(max(1, len(e.swipes)-int(longest))); i < len(e.swipes) && t.tally.Swipes < longest; i++ {
		if kind := e.swipes[i].Kind(); template.Knows(kind) {
			if t.tally.Add(m.Compare(template, kind, e.embeddings[i])); slices.Contains(looks, t.tally.Swipes) {
				trials = append(trials, t)
			}
		}
	}
	return trials
}
