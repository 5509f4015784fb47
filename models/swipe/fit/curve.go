package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/tacit-auth/tacit/plugins/swipe/matcher"
)

// fitCurve minimises the cost of the ratios, with owners and impostors weighted equally.
func fitCurve(trials []trial) (matcher.Curve, error) {
	if len(trials) == 0 {
		return matcher.Curve{}, errors.New("no two people of a fold used one size of surface, one of them twice\nhint: record more people on the same device")
	}
	var scores, typicalities []float64
	for _, t := range trials {
		scores = append(scores, t.tally.Score/t.tally.Swipes)
		typicalities = append(typicalities, t.tally.Typicality/t.tally.Swipes)
	}
	slices.Sort(typicalities)
	var curve matcher.Curve
	curve.Centre, curve.Scale = stat.MeanStdDev(scores, nil)
	curve.Usual = stat.Quantile(0.01, stat.Empirical, typicalities, nil)
	curve.Foreign = 2*curve.Usual - stat.Quantile(0.5, stat.Empirical, typicalities, nil)
	if !(curve.Scale > 0 && curve.Usual > curve.Foreign) {
		return curve, errors.New("the network gives every swipe the same embedding\nhint: train for longer, or with a lower learning_rate")
	}

	some := matcher.Spread(trials, 30_000)
	objective := func(weights []float64) float64 {
		copy(curve.Weights[:], weights)
		return cost(some, curve.Fitted)
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func: objective,
		Grad: func(gradient, weights []float64) { fd.Gradient(gradient, objective, weights, nil) },
	}, []float64{1, 1, 0, 2, 0, 0, 0}, &optimize.Settings{GradientThreshold: 1e-4, MajorIterations: 200}, &optimize.BFGS{})
	if err != nil {
		return curve, err
	}
	copy(curve.Weights[:], result.X)
	return curve, nil
}

// cost is Cllr, in bits.
func cost(trials []trial, ratio func(matcher.Tally) float64) float64 {
	var owners, impostors, ownersCost, impostorsCost float64
	for _, t := range trials {
		if t.genuine {
			owners, ownersCost = owners+1, ownersCost+math.Log1p(math.Exp(-ratio(t.tally)))
		} else {
			impostors, impostorsCost = impostors+1, impostorsCost+math.Log1p(math.Exp(ratio(t.tally)))
		}
	}
	return (ownersCost/owners + impostorsCost/impostors) / 2 / math.Ln2
}

// report prints the figures by which models are compared: those of ten swipes
// against full enrolments, on people whom the networks never saw.
func report(backend string, curve *matcher.Curve, trials []trial, dataSets []string) {
	for dataSet, name := range dataSets {
		some := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool {
			return t.dataSet != dataSet || !t.full || t.tally.Swipes != 10
		})
		if len(some) > 0 {
			fmt.Printf("%-9s  EER %4.1f%%  Cllr %.3f  %s\n", backend, 100*equalErrorRate(some, curve), cost(some, curve.Ratio), name)
		}
	}
}

func equalErrorRate(trials []trial, curve *matcher.Curve) float64 {
	ratios, genuine := make([]float64, len(trials)), make([]bool, len(trials))
	for i, t := range trials {
		ratios[i], genuine[i] = curve.Ratio(t.tally), t.genuine
	}
	stat.SortWeightedLabeled(ratios, genuine, nil)
	accepted, falselyAccepted, _ := stat.ROC(nil, ratios, genuine, nil)
	rate := 1.0
	for i := range accepted {
		rate = min(rate, max(1-accepted[i], falselyAccepted[i]))
	}
	return rate
}
