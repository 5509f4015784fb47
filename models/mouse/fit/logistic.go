package main

import (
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
// ratio. Each set of examples counts the same, as do both classes within it.
func logistic(sets ...[]example) []float64 {
	const ridge, rounds = 1e-5, 25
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
				share, terms := 1/counts[e.genuine]/float64(len(sets)), mat.NewVecDense(n, e.terms)
				p := mlp.Sigmoid(floats.Dot(weights.RawVector().Data, e.terms))
				curvature.SymRankOne(curvature, share*p*(1-p), terms)
				if e.genuine {
					p--
				}
				slope.AddScaledVec(slope, share*p, terms)
			}
		}
		var step mat.VecDense
		_ = step.SolveVec(curvature, slope) // The ridge makes it regular.
		weights.SubVec(weights, &step)
	}
	return weights.RawVector().Data
}
