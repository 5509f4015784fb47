package matcher

import (
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
)

// Traits is the number of values, after the context, that describe the person.
const Traits = feature.Count - feature.Buttons

// Row is a vector whose context is centred and has no gaps. A trait that the
// curve lacks is still NaN.
type Row feature.Vector

func rowOf(v *feature.Vector) Row {
	const usualLogLength = 6
	row := Row(*v)
	row[feature.LogLength] -= usualLogLength
	for i, x := range row[:feature.Buttons] {
		if !present(x) {
			row[i] = 0
		}
	}
	return row
}

// Traits is the part of the row that describes the person.
func (r *Row) Traits() []float32 { return r[feature.Buttons:] }

// input copies the row to a net's input, with the average for what is missing.
func (r *Row) input(x []float32) {
	for j, v := range r {
		if !present(v) {
			v = 0
		}
		x[j] = v
	}
}

// cells is the resolution of a Scale's tables.
const cells = 64

// Scale takes from each trait what the context explains, and maps the rest to a
// standard normal score among the training people, so that no outlier weighs much.
type Scale struct {
	Slopes Slopes
	// Table holds the scores of evenly spaced values, from Low up, Density to a unit.
	Low, Density [Traits]float32
	Table        [Traits][cells + 1]float32
}

// FitScale returns the scale of the training people's curves.
func FitScale(curves []curve.Curve) Scale {
	const ridge, tail = 10, 0.015
	rows := measure(curves, len(curves))
	s := Scale{Slopes: regress(rows, ridge)}
	var columns [Traits][]float64
	for i := range rows {
		s.Slopes.remove(&rows[i])
		for j, x := range rows[i].Traits() {
			if present(x) {
				columns[j] = append(columns[j], float64(x))
			}
		}
	}
	for j, column := range columns {
		if len(column) == 0 {
			continue
		}
		slices.Sort(column)
		low, high := stat.Quantile(tail, stat.Empirical, column, nil), stat.Quantile(1-tail, stat.Empirical, column, nil)
		density := cells / max(high-low, 1e-3)
		s.Low[j], s.Density[j] = float32(low), float32(density)
		for cell := range s.Table[j] {
			rank, _ := slices.BinarySearch(column, low+float64(cell)/density)
			s.Table[j][cell] = float32(distuv.UnitNormal.Quantile(min(max(float64(rank)/float64(len(column)), tail), 1-tail)))
		}
	}
	return s
}

// measure returns the rows of the usable curves, among an even selection of at
// most so many.
func measure(curves []curve.Curve, most int) []Row {
	var extractor feature.Extractor
	var v feature.Vector
	n := min(len(curves), most)
	rows := make([]Row, 0, n)
	for i := range n {
		if c := &curves[i*len(curves)/n]; feature.Usable(c) {
			extractor.Measure(c, &v)
			rows = append(rows, rowOf(&v))
		}
	}
	return rows
}

// mostRows bounds the time and memory of an enrolment.
const mostRows = 30_000

// Rows puts the usable curves on the scale, or an even selection of very many.
func (s *Scale) Rows(curves []curve.Curve) []Row {
	rows := measure(curves, mostRows)
	for i := range rows {
		s.apply(&rows[i])
	}
	return rows
}

func (s *Scale) apply(row *Row) {
	s.Slopes.remove(row)
	traits := row.Traits()
	for j, x := range traits {
		if present(x) {
			place := min(max((x-s.Low[j])*s.Density[j], 0), cells)
			cell := min(int(place), cells-1)
			traits[j] = s.Table[j][cell] + (place-float32(cell))*(s.Table[j][cell+1]-s.Table[j][cell])
		}
	}
}
