// Package habit tells which data set an enrolment resembles, and how well.
//
// A network maps the swipes of a device that it never saw close together,
// whoever makes them, so that everyone there looks like the owner. Embeddings do
// not show this. Where and how fast people swipe, and how evenly, does.
package habit

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/tacit-auth/tacit/plugins/swipe/backend"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

const (
	// traits are a swipe's start and end, as shares of the surface, and the log of its duration.
	traits = 5
	// size is the number of values in a habit: each trait's mean and log spread.
	size = 2 * traits

	leastSwipes = 5 // of a kind, to have a habit
	leastHabits = 6 // of a kind, to know what is usual

	// strangest bounds the mean squared deviation of a habit's values.
	strangest = 30
)

// units are about how much people differ in the mean of each trait, and in any log spread.
var units, spreadUnit = [traits]float64{0.1, 0.1, 0.1, 0.1, 0.4}, 0.45

// Habits describe an enrolment, for each kind of swipe that it has enough of.
type Habits [stroke.Kinds]struct {
	swipes float64
	values []float32
}

// Of takes the swipes of each kind, in the order in which they were made.
func Of(swipes [stroke.Kinds][]stroke.Stroke) Habits {
	var habits Habits
	for kind, own := range swipes {
		if len(own) < leastSwipes {
			continue
		}
		var series [traits][]float64
		for _, s := range own {
			a, b := s.Points[0], s.Points[len(s.Points)-1]
			for i, value := range [traits]float64{a.X / a.Width, a.Y / a.Height, b.X / a.Width, b.Y / a.Height, math.Log(s.Ms())} {
				series[i] = append(series[i], value)
			}
		}
		h := &habits[kind]
		h.swipes = float64(len(own))
		for i, values := range series {
			h.values = append(h.values, float32(stat.Mean(values, nil)/units[i]), float32(math.Log(spread(values)+0.01)/spreadUnit))
		}
	}
	return habits
}

// spread goes by successive values, so that it does not grow as a profile gathers days.
func spread(values []float64) float64 {
	total := 0.0
	for i, value := range values[1:] {
		total += math.Abs(value - values[i])
	}
	return total / float64(len(values)-1)
}

// Population is a Gaussian over the habits of a data set, for each kind that it has enough of.
type Population [stroke.Kinds][]float32

// NewPopulation takes the habits of one data set's enrolments.
func NewPopulation(enrolments []Habits) Population {
	var p Population
	for kind := range p {
		var rows [][]float32
		for _, habits := range enrolments {
			if values := habits[kind].values; values != nil {
				rows = append(rows, values)
			}
		}
		if len(rows) >= leastHabits {
			p[kind] = backend.Shrunk{}.Fit(rows, nil).Values
		}
	}
	return p
}

// Sound reports whether a stored population has the shape that [Place] needs.
func (p *Population) Sound() bool {
	for _, values := range p {
		if values != nil && !(backend.Shrunk{}).Sound(backend.Model{Values: values}, size) {
			return false
		}
	}
	return true
}

// Standing is an enrolment's place among the populations.
type Standing struct {
	// Population is the index of the likeliest.
	Population int64
	// Novelty is the log of the mean squared deviation from it: about 0 for its own people.
	Novelty float64
}

// Place finds an enrolment's standing. One without habits is as novel as can be.
func Place(habits Habits, populations []Population) Standing {
	best, likeliest := Standing{Novelty: math.Log(strangest)}, math.Inf(-1)
	for i, p := range populations {
		var swipes, novelty, likelihood float64
		for kind, h := range habits {
			squared, scale := float64(size*strangest), 0.0
			if model := (backend.Model{Values: p[kind]}); h.values != nil && p[kind] != nil {
				squared, scale = min(squared, -backend.Shrunk{}.Score(model, h.values)), backend.Shrunk{}.LogScale(model, size)
			}
			swipes += h.swipes
			novelty += h.swipes * math.Log(max(squared/size, 1.0/strangest))
			likelihood += h.swipes * (scale - squared/2)
		}
		if swipes > 0 && likelihood > likeliest {
			best, likeliest = Standing{int64(i), novelty / swipes}, likelihood
		}
	}
	return best
}
