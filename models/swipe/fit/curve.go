package main

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	optimise "gonum.org/v1/gonum/optimize" //nolint:misspell // gonum's spelling
	"gonum.org/v1/gonum/stat"

	"github.com/tacit-auth/tacit/plugins/swipe/matcher"
)

// look is a trial at one moment.
type look struct {
	tally   *matcher.Tally
	genuine bool
}

// fitCurve minimises the cost of the ratios. It takes trials of owners and of impostors.
func fitCurve(trials []trial) (matcher.Curve, error) {
	// All the owners' looks are worth keeping, but the impostors' are many.
	const mostOfEach = 8000
	var owners, impostors []look
	for _, t := range trials {
		list := &impostors
		if t.genuine {
			list = &owners
		}
		for i := range t.tallies {
			*list = append(*list, look{&t.tallies[i], t.genuine})
		}
	}
	all := append(matcher.Spread(owners, mostOfEach), matcher.Spread(impostors, 2*mostOfEach)...)
	measure := func(sum func(*matcher.Tally) float64) (r matcher.Range) {
		means := make([]float64, len(all))
		for i, l := range all {
			means[i] = sum(l.tally) / l.tally.Swipes
		}
		r.Centre, r.Scale = stat.MeanStdDev(means, nil)
		return r
	}
	curve := matcher.Curve{
		Score:        measure(func(t *matcher.Tally) float64 { return t.Score }),
		Typicality:   measure(func(t *matcher.Tally) float64 { return t.Typicality }),
		Distinctness: measure(func(t *matcher.Tally) float64 { return t.Distinctness }),
	}
	if !(min(curve.Score.Scale, curve.Typicality.Scale, curve.Distinctness.Scale) > 0) {
		return curve, errors.New("the network gives every swipe the same embedding\nhint: train for longer, or with a lower learning_rate")
	}

	// The fewer people there are, the nearer the weights stay to where they start.
	start := []float64{0, 0, 0, 0, 0, 1.5, 1.5, 0.7, 1.5, 0, 0}
	pull := 0.05 / float64(people(trials))
	objective := func(weights []float64) float64 {
		copy(curve.Weights[:], weights)
		distance := floats.Distance(weights, start, 2)
		return cost(all, &curve) + pull*distance*distance
	}
	result, err := optimise.Minimize(optimise.Problem{ //nolint:misspell // gonum's spelling
		Func: objective,
		Grad: func(gradient, weights []float64) { fd.Gradient(gradient, objective, weights, nil) },
	}, start, &optimise.Settings{GradientThreshold: 3e-4, MajorIterations: 100}, &optimise.BFGS{})
	if err != nil {
		return curve, err
	}
	copy(curve.Weights[:], result.X)
	return curve, nil
}

// cost is Cllr, in bits: owners and impostors weigh the same.
func cost(all []look, curve *matcher.Curve) float64 {
	var owners, impostors, ownersCost, impostorsCost float64
	for _, l := range all {
		if ratio := curve.Fitted(l.tally); l.genuine {
			owners, ownersCost = owners+1, ownersCost+math.Log(1+math.Exp(-ratio))
		} else {
			impostors, impostorsCost = impostors+1, impostorsCost+math.Log(1+math.Exp(ratio))
		}
	}
	return (ownersCost/owners + impostorsCost/impostors) / 2 / math.Ln2
}

// people counts the owners who came back.
func people(trials []trial) int {
	seen := map[int]bool{}
	for _, t := range trials {
		if t.genuine {
			seen[t.person] = true
		}
	}
	return len(seen)
}
