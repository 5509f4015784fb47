package matcher

import "math"

// Curve maps a tally to a natural-log likelihood ratio, for one back end.
type Curve struct {
	// Centre and Scale standardise the mean score.
	Centre, Scale float64
	// Weights are fitted by logistic regression on people whom the network never saw.
	Weights [Weights]float64
	// An enrolment that is less typical than Usual is trusted less, and not at
	// all at Foreign: the calibration has seen few such.
	Usual, Foreign float64
}

// Weights is the number of a curve's fitted constants.
const Weights = 7

// Ratio is zero for an empty tally.
func (c *Curve) Ratio(t Tally) float64 {
	if t.Swipes == 0 {
		return 0
	}
	trust := (t.Typicality/t.Swipes - c.Foreign) / (c.Usual - c.Foreign)
	return c.Fitted(t) * max(0, min(trust, 1))
}

// Fitted is the ratio for a typical enrolment.
func (c *Curve) Fitted(t Tally) float64 {
	w := &c.Weights
	score := (t.Score/t.Swipes - c.Centre) / c.Scale
	sparsity, typicality := t.Sparsity/t.Swipes, t.Typicality/t.Swipes-c.Usual
	// The swipes of one sitting share its grip and mood, so more of them tell ever less.
	reliability := 1 / (1 + w[0]*w[0]/t.Swipes + w[1]*w[1]*sparsity)
	ratio := reliability * (w[2] + w[3]*score + w[4]*sparsity + w[5]*typicality + w[6]*score*typicality)
	const limit = 12
	return limit * math.Tanh(ratio/limit)
}
