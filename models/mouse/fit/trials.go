package main

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/hinbarji"
	"github.com/tacit-auth/tacit/plugins/mouse/matcher"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// setting is a kind of enrolment, and what is tested against it.
type setting string

const (
	// atTargets is SapiMouse's task, which has double clicks, right clicks and drags.
	atTargets setting = "targets"
	// atOurTask is the same, less those gestures, with an enrolment as short as a live one.
	atOurTask setting = "left clicks"
	// withOwnersClicks is an audit, and fits nothing. It gives each impostor at
	// the targets the owner's click times, as if those came with the mouse.
	withOwnersClicks setting = "targets, with the owner's clicks"
	atForm           setting = "form"
	atDesk           setting = "desk"
	// atDeskBriefly has an enrolment as short as a live one, and tests from other days.
	atDeskBriefly setting = "desk, brief enrolment"
	atDeskInTeam  setting = "desk, with a cohort"
)

// liveEnrolment is the number of curves that a guided enrolment collects.
const liveEnrolment = 110

// trial is some curves against one profile, whose person is in no model behind it.
type trial struct {
	setting setting
	// size is the number of curves, or 0 for a whole recording.
	size         int
	owner, other string
	signals      matcher.Signals
	paper        []float64
}

func (t trial) genuine() bool        { return t.owner == t.other }
func (t trial) involves(d desk) bool { return t.owner == d.name || t.other == d.name }

// judge is one owner's profiles by both methods.
type judge struct {
	setting setting
	owner   string
	own     *matcher.Profile
	paper   *hinbarji.Profile
}

func (m models) enrol(s setting, owner string, curves, cohort recording) judge {
	return judge{s, owner, m.own.Enrol(curves, cohort), m.paper.Enrol(curves, cohort)}
}

// try cuts evenly spaced windows of each size from someone's curves: up to most
// of an impostor's, and five times as many of the owner's.
func (j judge) try(other string, curves recording, most int, sizes ...int) (trials []trial) {
	if other == j.owner {
		most *= 5
	}
	for _, size := range sizes {
		length := size
		if size == 0 {
			length = max(len(curves), 3) // The plugin judges no fewer.
		}
		n := min(most, len(curves)/length)
		for k := range n {
			own, paper := make([]float64, j.own.Width()), make([]float64, j.paper.Width())
			for _, c := range curves[k*(len(curves)/n):][:length] {
				j.own.Add(own, &c)
				j.paper.Add(paper, &c)
			}
			if floats.Sum(paper) > 0 {
				trials = append(trials, trial{j.setting, size, j.owner, other, j.own.Signals(own), j.paper.Terms(paper)})
			}
		}
	}
	return trials
}

// targetTrials tries each group of the people against models of the others.
func targetTrials(people []matcher.Person) (trials []trial) {
	const folds = 4
	for fold := range folds {
		var kept []matcher.Person
		var heldOut []int
		for i, p := range people {
			if i%folds == fold {
				heldOut = append(heldOut, i)
			} else {
				kept = append(kept, p)
			}
		}
		m := fit(kept)
		for _, i := range heldOut {
			name, clicks := fmt.Sprint("person ", i), leftClicks(people[i][0])
			whole := m.enrol(atTargets, name, people[i][0], nil)
			audit := whole
			audit.setting = withOwnersClicks
			for _, k := range heldOut {
				trials = append(trials, whole.try(fmt.Sprint("person ", k), people[k][1], 2, 5, 12, 24, 0)...)
				trials = append(trials, audit.try(fmt.Sprint("person ", k), withHolds(people[k][1], people[i][1]), 2, 24)...)
			}
			if len(clicks) < liveEnrolment/2 {
				continue
			}
			live := m.enrol(atOurTask, name, clicks[:min(len(clicks), liveEnrolment)], nil)
			for _, k := range heldOut {
				trials = append(trials, live.try(fmt.Sprint("person ", k), leftClicks(people[k][1]), 2, 5, 12, 24)...)
			}
		}
	}
	return trials
}

// withHolds returns the curves with the hold times of another recording's clicks, in turn.
func withHolds(r, of recording) recording {
	r, of = slices.Clone(r), slices.DeleteFunc(slices.Clone(of), func(c curve.Curve) bool { return c.Hold == 0 })
	for i, n := 0, 0; i < len(r) && len(of) > 0; i++ {
		if r[i].Hold > 0 {
			r[i].Hold, n = of[n%len(of)].Hold, n+1
		}
	}
	return r
}

func leftClicks(r recording) recording {
	return slices.DeleteFunc(slices.Clone(r), func(c curve.Curve) bool { return c.Button != sdk.Left || c.Hold == 0 || !c.Travels() })
}

func formTrials(m models, forms []form) (trials []trial) {
	const enrolled = 6
	for _, f := range forms {
		enrolment := slices.Concat(f.own[:enrolled]...)
		if !slices.ContainsFunc(enrolment, func(c curve.Curve) bool { return c.Travels() }) {
			continue
		}
		j := m.enrol(atForm, "owner", enrolment, nil)
		for _, entry := range f.own[enrolled:] {
			trials = append(trials, j.try("owner", entry, 1, 0)...)
		}
		for _, entry := range f.others {
			trials = append(trials, j.try("other", entry, 1, 0)...)
		}
	}
	return trials
}

func deskTrials(m models, desks []desk) (trials []trial) {
	for i, d := range desks {
		// A third of the impostors are strangers to the cohort.
		var cohort recording
		for k := 1; k < len(desks); k++ {
			if k%3 != 1 {
				cohort = append(cohort, desks[(i+k)%len(desks)].first...)
			}
		}
		try := func(j judge, most int) {
			for _, other := range desks {
				trials = append(trials, j.try(other.name, other.second, most, 5, 12, 30, 100, 300)...)
			}
		}
		try(m.enrol(atDesk, d.name, d.first, nil), 9)
		try(m.enrol(atDeskInTeam, d.name, d.first, cohort), 9)
		for third := range 3 {
			try(m.enrol(atDeskBriefly, d.name, d.first[third*len(d.first)/3:][:liveEnrolment*3/2], nil), 3)
		}
	}
	return trials
}
