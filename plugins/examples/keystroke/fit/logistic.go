package main

import "math"

// logistic is a ridge logistic regression by Newton's method. For each trial, read gives
// the terms to be weighed, and a ratio that is added as it is.
func logistic(trials []trial, read func(trial) (terms []float64, fixed float64)) []float64 {
	const ridge, rounds = 1e-4, 20
	first, _ := read(trials[0])
	n := len(first)
	weights := make([]float64, n)
	for range rounds {
		// Each row is one of the Hessian, with the gradient in a last column.
		rows := make([][]float64, n)
		for i := range rows {
			rows[i] = make([]float64, n+1)
			rows[i][i], rows[i][n] = ridge, ridge*weights[i]
		}
		for _, t := range trials {
			terms, ratio := read(t)
			for i, x := range terms {
				ratio += weights[i] * x
			}
			p := 1 / (1 + math.Exp(-ratio))
			miss := p
			if t.genuine {
				miss--
			}
			for i, x := range terms {
				for j, y := range terms {
					rows[i][j] += t.weight * p * (1 - p) * x * y
				}
				rows[i][n] += t.weight * miss * x
			}
		}
		eliminate(rows)
		for i, row := range rows {
			weights[i] -= row[n] / row[i]
		}
	}
	return weights
}

// eliminate makes a positive definite matrix diagonal, by Gauss and Jordan's method.
func eliminate(rows [][]float64) {
	for i, pivot := range rows {
		for j, row := range rows {
			for k, factor := 0, row[i]/pivot[i]; j != i && k < len(row); k++ {
				row[k] -= factor * pivot[k]
			}
		}
	}
}
