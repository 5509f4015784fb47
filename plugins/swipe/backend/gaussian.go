package backend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Shrunk is section 3.2.2: minus the squared Mahalanobis distance under a
// shrunk covariance. Its values are the mean, and then the rows of the inverse
// of the covariance's Cholesky factor.
type Shrunk struct{}

const shrinkage = 0.1

// Fit implements [Backend].
func (Shrunk) Fit(owner, _ [][]float32) Model {
	data := matrix(owner)
	n, size := data.Dims()
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, data, nil)
	covariance.ScaleSym(float64(n-1)/float64(n), &covariance)
	// The floor keeps the covariance of identical swipes positive definite.
	target := max(covariance.Trace()/float64(size), 1e-6)
	covariance.ScaleSym(1-shrinkage, &covariance)
	var values []float32
	for i := range size {
		covariance.SetSym(i, i, covariance.At(i, i)+shrinkage*target)
		values = append(values, float32(stat.Mean(mat.Col(nil, i, data), nil)))
	}

	// Shrinking bounds the condition number by 10 times the size, so neither step can fail.
	var cholesky mat.Cholesky
	var lower mat.TriDense
	cholesky.Factorize(&covariance) //nolint:misspell // gonum's spelling
	cholesky.LTo(&lower)
	_ = lower.InverseTri(&lower)
	for i := range size {
		for j := range i + 1 {
			values = append(values, float32(lower.At(i, j)))
		}
	}
	return Model{Values: values}
}

// Score implements [Backend].
func (Shrunk) Score(m Model, x []float32) float64 {
	centred, rows := slices.Clone(x), m.Values[len(x):]
	squared := 0.0
	for i := range x {
		centred[i] -= m.Values[i]
		z := float64(dot(centred[:i+1], rows))
		squared, rows = squared+z*z, rows[i+1:]
	}
	return -squared
}

// LogScale is minus half the log determinant of the covariance.
func (Shrunk) LogScale(m Model, size int) float64 {
	total := 0.0
	for i := range size {
		total += math.Log(float64(m.Values[size+i*(i+3)/2]))
	}
	return total
}

// Sound implements [Backend].
func (Shrunk) Sound(m Model, size int) bool { return len(m.Values) == size+size*(size+1)/2 }

// GMM is section 3.2.4: the log density under a mixture of Gaussians with
// diagonal covariances. Its values are, for each component, the log of its
// weight and constant factor, its means and its precisions.
type GMM struct{}

const (
	components    = 2
	rounds        = 20   // of expectation-maximisation
	addedVariance = 1e-3 // scikit-learn's reg_covar
)

// Fit implements [Backend]. It starts with the earlier swipes in one component
// and the later ones in the other, so that it needs no random numbers.
func (GMM) Fit(owner, _ [][]float32) Model {
	data := matrix(owner)
	shares := mat.NewDense(len(owner), components, nil)
	for i := range owner {
		shares.Set(i, i*components/len(owner), 1)
	}
	m := maximise(data, shares)
	for range rounds {
		for i, x := range owner {
			densities := logDensities(m, x)
			total := floats.LogSumExp(densities)
			for c, density := range densities {
				shares.Set(i, c, math.Exp(density-total))
			}
		}
		m = maximise(data, shares)
	}
	return m
}

func maximise(data, shares *mat.Dense) Model {
	n, size := data.Dims()
	values := make([]float32, components*(1+2*size))
	column := make([]float64, n)
	for c := range components {
		own, weights := values[c*(1+2*size):], mat.Col(nil, c, shares)
		floats.AddConst(1e-15, weights) // a component may have lost all its swipes
		constant := math.Log(floats.Sum(weights) / float64(n))
		for i := range size {
			mean, variance := stat.PopMeanVariance(mat.Col(column, i, data), weights)
			own[1+i], own[1+size+i] = float32(mean), float32(1/(variance+addedVariance))
			constant -= math.Log(2*math.Pi*(variance+addedVariance)) / 2
		}
		own[0] = float32(constant)
	}
	return Model{Values: values}
}

func logDensities(m Model, x []float32) []float64 {
	densities := make([]float64, 0, components)
	for own := range slices.Chunk(m.Values, 1+2*len(x)) {
		density := float64(own[0])
		for i, value := range x {
			d := float64(value - own[1+i])
			density -= d * d * float64(own[1+len(x)+i]) / 2
		}
		densities = append(densities, density)
	}
	return densities
}

// Score implements [Backend].
func (GMM) Score(m Model, x []float32) float64 { return floats.LogSumExp(logDensities(m, x)) }

// Sound implements [Backend].
func (GMM) Sound(m Model, size int) bool { return len(m.Values) == components*(1+2*size) }

func matrix(rows [][]float32) *mat.Dense {
	data := mat.NewDense(len(rows), len(rows[0]), nil)
	data.Apply(func(i, j int, _ float64) float64 { return float64(rows[i][j]) }, data)
	return data
}
