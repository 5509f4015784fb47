package matcher

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tacit-auth/tacit/plugins/mouse/feature"
)

// Traits are predicted from a row's context, the square of its length and a constant.
const (
	squaredLength = feature.Buttons + iota
	constant
	predictorCount
)

// Slopes predict each trait from the context: a long drag is slower than a short
// click in anyone's hand.
type Slopes [predictorCount][Traits]float32

func predictors(row *Row) (x [predictorCount]float32) {
	copy(x[:], row[:feature.Buttons])
	x[squaredLength], x[constant] = x[feature.LogLength]*x[feature.LogLength], 1
	return x
}

// regress fits slopes by least squares. The ridge holds each at zero with the
// weight of that many rows, but leaves the constant all but free.
func regress(rows []Row, ridge float64) (s Slopes) {
	const n = predictorCount
	// Most rows have most traits, so a trait's normal matrix is quickest found as
	// that of all rows less that of the rows without it.
	var all [n * n]float64
	var without [Traits][n * n]float64
	var moments Slopes
	for i := range rows {
		x := predictors(&rows[i])
		var outer [n * n]float64
		for k := range outer {
			outer[k] = float64(x[k/n]) * float64(x[k%n])
		}
		floats.Add(all[:], outer[:])
		var y [Traits]float32
		for j, trait := range rows[i].Traits() {
			if present(trait) {
				y[j] = trait
			} else {
				floats.Add(without[j][:], outer[:])
			}
		}
		for k := range x {
			addScaled(moments[k][:], x[k], y[:])
		}
	}
	for j := range Traits {
		normal, solution := floats.SubTo(make([]float64, n*n), all[:], without[j][:]), mat.NewVecDense(n, nil)
		for k := range n {
			solution.SetVec(k, float64(moments[k][j]))
		}
		for k := range constant {
			normal[k*n+k] += ridge
		}
		normal[constant*n+constant] += 1e-3
		_ = solution.SolveVec(mat.NewDense(n, n, normal), solution) // The ridge makes it regular.
		for k := range n {
			s[k][j] = float32(solution.AtVec(k))
		}
	}
	return s
}

// remove takes from a row's traits what its context explains.
func (s *Slopes) remove(row *Row) {
	for k, x := range predictors(row) {
		if x != 0 {
			addScaled(row.Traits(), -x, s[k][:])
		}
	}
}
