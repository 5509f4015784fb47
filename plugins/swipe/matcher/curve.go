package matcher

import "math"

// Curve maps a tally to a natural-log likelihood ratio. For a given enrolment
// and mix of swipes, it rises with the score.
type Curve struct {
	// The tally's means are put on a common scale by these.
	Score, Typicality, Distinctness Range
	// Weights are fitted by logistic regression on people whom the network never saw.
	Weights [Weights]float64
	// Lift moves positive ratios to where impostors reach r in a share of
	// challenges that is measured to be below exp(-r), which is what a policy
	// relies on. A negative one shrinks them.
	Lift float64
}

// Weights is the number of a curve's fitted constants.
const Weights = 11

// Range is what the calibration saw of a quantity.
type Range struct{ Centre, Scale float64 }

func (r Range) standard(value, limit float64) float64 {
	return max(-limit, min((value-r.Centre)/r.Scale, limit))
}

// Ratio takes a tally of at least one swipe.
func (c *Curve) Ratio(t *Tally) float64 { return Lifted(c.Fitted(t), c.Lift) }

// Lifted applies a [Curve.Lift] to a ratio.
func Lifted(ratio, lift float64) float64 {
	switch {
	case ratio <= 0:
		return ratio
	case lift < 0:
		return ratio * math.Exp(lift/4)
	default:
		return ratio + lift*math.Tanh(ratio/3)
	}
}

// Fitted is the ratio before its lift.
func (c *Curve) Fitted(t *Tally) float64 {
	const limit = 14
	w, n := &c.Weights, t.Swipes
	sparsity, concentration := t.Sparsity/n, 0.0
	for _, swipes := range t.OfKind {
		concentration += swipes * swipes / (n * n)
	}
	// Nothing is extrapolated far, except that a more distinct owner must always score higher.
	typicality, distinctness := c.Typicality.standard(t.Typicality/n, 3), c.Distinctness.standard(t.Distinctness/n, 3)
	beyond := max(0, t.Distinctness/n-c.Distinctness.Centre-3*c.Distinctness.Scale)

	lead := c.Score.standard(t.Score/n, 10) - beyond + w[0] + w[1]*sparsity + w[2]*typicality + w[3]*distinctness
	lead += math.Tanh(w[4]) * (math.Sqrt(lead*lead+1) - 1)
	// The swipes of one sitting share its grip and mood, and those of one kind
	// share more, so further swipes tell ever less.
	doubt := 1 + w[5]*w[5]/n + w[6]*w[6]*sparsity + w[7]*w[7]*concentration
	slope := math.Exp(w[8]+w[9]*typicality+w[10]*distinctness) / doubt
	return limit * math.Tanh(slope*lead/limit)
}
