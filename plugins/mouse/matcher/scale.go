package matcher

import (
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
)

// Traits is the number of values, after the context, that describe the person.
const Traits = feature.Count - feature.Buttons

// Terms is the number of values from which a Scale predicts the traits.
const Terms = feature.Buttons + 2

// Cells is the resolution of a Scale's tables.
const Cells = 64

// Row is a vector on the common scale. Its context has no gaps; a trait that the
// curve lacks is still NaN.
type Row feature.Vector

// Scale takes from each trait what the context explains, since a long drag is
// slower than a short click in anyone's hand, and maps the rest to a standard
// normal score among the training people, so that no outlier weighs much.
type Scale struct {
	Slopes [Terms][Traits]float32
	// Table holds the scores of evenly spaced values, from Low up, Density to a unit.
	Low, Density [Traits]float32
	Table        [Traits][Cells + 1]float32
}

// ContextTerms returns a curve's context, centred, and two derived terms.
func ContextTerms(v *feature.Vector) (terms [Terms]float32) {
	copy(terms[:], v[:feature.Buttons])
	const usualLogLength = 6
	terms[feature.LogLength] -= usualLogLength
	for i, t := range terms {
		if !present(t) {
			terms[i] = 0
		}
	}
	terms[Terms-2], terms[Terms-1] = terms[feature.LogLength]*terms[feature.LogLength], 1
	return terms
}

// Residual returns the curve's context, and its traits less what that explains.
func (s *Scale) Residual(v *feature.Vector) Row {
	row, terms := Row(*v), ContextTerms(v)
	copy(row[:feature.Buttons], terms[:])
	for k, term := range terms {
		if term != 0 {
			addScaled(row.Traits(), -term, s.Slopes[k][:])
		}
	}
	return row
}

// Apply puts a vector on the scale.
func (s *Scale) Apply(v *feature.Vector) Row {
	row := s.Residual(v)
	traits := row.Traits()
	for j, x := range traits {
		if present(x) {
			place := min(max((x-s.Low[j])*s.Density[j], 0), Cells)
			cell := min(int(place), Cells-1)
			traits[j] = s.Table[j][cell] + (place-float32(cell))*(s.Table[j][cell+1]-s.Table[j][cell])
		}
	}
	return row
}

// Traits is the part of the row that describes the person.
func (r *Row) Traits() []float32 { return r[feature.Buttons:] }

// Input copies the row to a net's input, with the average for what is missing.
func (r *Row) Input(x []float32) {
	for j, v := range r {
		if !present(v) {
			v = 0
		}
		x[j] = v
	}
}
