package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tacit-auth/tacit/plugins/mouse/feature"
	"github.com/tacit-auth/tacit/plugins/mouse/matcher"
)

// negatives is the number of curves that are shipped as a perceptron's negatives.
const negatives = 8000

// fitBackground returns the default method's model, but for its calibration.
func fitBackground(people []person, rng *rand.Rand) *matcher.Model {
	m := &matcher.Model{}
	fitScale(&m.Scale, measure(person(slices.Concat(people...)).all()))

	var origin [matcher.Traits]float64
	var averages, changes, deviations []matcher.Row
	for _, p := range people {
		rows := m.Scale.Rows(p.all())
		whole, first := matcher.AverageOf(rows), matcher.AverageOf(rows[:len(p[0])])
		averages = append(averages, whole.Minus(&matcher.Average{Count: whole.Count}))
		for i := range rows {
			one := matcher.AverageOf(rows[i : i+1])
			deviations = append(deviations, one.Minus(&whole))
		}
		for _, later := range p[1:] {
			a := matcher.AverageOf(m.Scale.Rows(later))
			changes = append(changes, a.Minus(&first))
		}
		for _, setup := range matcher.Setups {
			rows = append(rows, m.Scale.Rows(setup.Redraw(p.all(), rng))...)
		}
		for range negatives / len(people) {
			m.Negatives = append(m.Negatives, matcher.Compact(&rows[rng.IntN(len(rows))])...)
		}
	}
	m.Mean = matcher.AverageOf(averages).Mean
	m.Between = *matcher.Scatter(averages, &m.Mean).Shrink(0.05)
	m.Sitting = *matcher.Scatter(changes, &origin).Shrink(0.3)
	m.Within = *matcher.Scatter(deviations, &origin)
	return m
}

func measure(curves recording) []feature.Vector {
	var extractor feature.Extractor
	vectors := make([]feature.Vector, len(curves))
	for i := range curves {
		extractor.Measure(&curves[i], &vectors[i])
	}
	return vectors
}

func fitScale(s *matcher.Scale, vectors []feature.Vector) {
	for j := range matcher.Traits {
		// Ridge regression of the trait on the context.
		normal, moment := mat.NewSymDense(matcher.Terms, nil), mat.NewVecDense(matcher.Terms, nil)
		for k := range matcher.Terms {
			normal.SetSym(k, k, 10)
		}
		terms := mat.NewVecDense(matcher.Terms, nil)
		for i := range vectors {
			if y := float64(vectors[i][feature.Buttons+j]); !math.IsNaN(y) {
				for k, term := range matcher.ContextTerms(&vectors[i]) {
					terms.SetVec(k, float64(term))
				}
				normal.SymRankOne(normal, 1, terms)
				moment.AddScaledVec(moment, y, terms)
			}
		}
		_ = terms.SolveVec(normal, moment) // The ridge makes it regular.
		for k := range matcher.Terms {
			s.Slopes[k][j] = float32(terms.AtVec(k))
		}
	}
	var columns [matcher.Traits][]float64
	for i := range vectors {
		row := s.Residual(&vectors[i])
		for j, x := range row.Traits() {
			if !math.IsNaN(float64(x)) {
				columns[j] = append(columns[j], float64(x))
			}
		}
	}
	const tail = 0.015
	for j, column := range columns {
		if len(column) == 0 {
			continue
		}
		slices.Sort(column)
		low, high := stat.Quantile(tail, stat.Empirical, column, nil), stat.Quantile(1-tail, stat.Empirical, column, nil)
		density := matcher.Cells / max(high-low, 1e-3)
		s.Low[j], s.Density[j] = float32(low), float32(density)
		for cell := range s.Table[j] {
			rank, _ := slices.BinarySearch(column, low+float64(cell)/density)
			s.Table[j][cell] = float32(distuv.UnitNormal.Quantile(min(max(float64(rank)/float64(len(column)), tail), 1-tail)))
		}
	}
}
