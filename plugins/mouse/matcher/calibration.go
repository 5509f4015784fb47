package matcher

import "gonum.org/v1/gonum/floats"

// Calibration turns signals into a log-likelihood ratio.
type Calibration struct {
	Weights [8]float64
}

// Terms are what the weights multiply.
func (s Signals) Terms() []float64 {
	g := s.Curves / (s.Curves + 10)
	trust := min(max(2.5-s.Enrolment.Strangeness, 0), 1)
	return []float64{1, g, trust * s.LogOdds, trust * g * s.LogOdds, s.Neighbour, g * s.Neighbour, s.Distance, g * s.Distance}
}

// Ratio is the calibrated ratio.
func (c *Calibration) Ratio(s Signals) float64 {
	return floats.Dot(c.Weights[:], s.Terms())
}
