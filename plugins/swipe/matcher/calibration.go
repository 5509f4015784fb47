package matcher

import "github.com/tacit-auth/tacit/plugins/swipe/habit"

// Calibration is all that a model needs besides its network.
type Calibration struct {
	Background Embeddings
	// Populations has one for each data set of the training.
	Populations []habit.Population
	// Scales has one for each of [Backends], in that order.
	Scales []Scale
}

// Scale is one back end's calibration.
type Scale struct {
	// Familiar has one for each population.
	Familiar []Familiar
	// Stranger is for enrolments that resemble none. It is fitted on simulated
	// devices, some of which make everyone look much alike.
	Stranger Curve
}

// Familiar is for enrolments that resemble a population. The stranger's curve
// takes over as their novelty rises from Usual to Foreign.
type Familiar struct {
	Curve          Curve
	Usual, Foreign float64
}

// Fitted reports whether the back end was calibrated.
func (s *Scale) Fitted() bool { return s.Stranger.Score.Scale > 0 }

// Foreignness runs from 0, for an enrolment like its population's, to 1.
func (s *Scale) Foreignness(standing habit.Standing) float64 {
	f := &s.Familiar[standing.Population]
	return max(0, min((standing.Novelty-f.Usual)/(f.Foreign-f.Usual), 1))
}

// Ratio is zero for an empty tally.
func (s *Scale) Ratio(standing habit.Standing, t *Tally) float64 {
	if t.Swipes == 0 {
		return 0
	}
	foreignness := s.Foreignness(standing)
	return (1-foreignness)*s.Familiar[standing.Population].Curve.Ratio(t) + foreignness*s.Stranger.Ratio(t)
}
