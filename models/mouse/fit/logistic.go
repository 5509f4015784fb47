package main

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tacit-auth/tacit/plugins/mouse/mlp"
)

// example is one trial, as a calibration sees it.
type example struct {
	genuine bool
	terms   []float64
}

// logistic returns the weights that turn the terms into the best log-likelihood
// ratio, by prior-weighted logistic regression. Each set of examples counts the same.
// The fit is closest where the ratio just outweighs the owner's prior.
func logistic(prior float64, sets ...[]example) []float64 {
	const rounds = 100
	ridge := prior / 1000
	classPrior := map[bool]float64{true: prior, false: 1 - prior}
	n := len(sets[0][0].terms)
	weights := mat.NewVecDense(n, nil)
	for range rounds {
		slope, curvature := mat.NewVecDense(n, nil), mat.NewSymDense(n, nil)
		for k := range n {
			slope.SetVec(k, ridge*weights.AtVec(k))
			curvature.SetSym(k, k, ridge)
		}
		for _, set := range sets {
			counts := map[bool]float64{}
			for _, e := range set {
				counts[e.genuine]++
			}
			for _, e := range set {
				share, terms := classPrior[e.genuine]/counts[e.genuine]/float64(len(sets)), mat.NewVecDense(n, e.terms)
				p := mlp.Sigmoid(floats.Dot(weights.RawVector().Data, e.terms) + math.Log(prior/(1-prior)))
				curvature.SymRankOne(curvature, share*p*(1-p), terms)
				if e.genuine {
					p--
				}
				slope.AddScaledVec(slope, share*p, terms)
			}
		}
		var step mat.VecDense
		_ = step.SolveVec(curvature, slope) // The ridge makes it regular.
		// A whole Newton step can overshoot when the classes lie far apart.
		weights.AddScaledVec(weights, -min(1, 1/step.Norm(2)), &step)
		if step.Norm(2) < 1e-6 {
			break
		}
	}
	rounded := weights.RawVector().Data
	for k, w := range rounded {
		rounded[k] = math.Round(w*1000) / 1000
	}
	return rounded
}
