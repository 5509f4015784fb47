package rhythm

import (
	"math"
	"slices"
)

// How many readings the level above is worth, when a mean or a spread rests on few.
const contextPrior, classPrior, spreadPrior = 0.2, 3, 8

const leastSpread = 0.03

// Bell is a distribution of log times: Student's t, since people hesitate.
type Bell struct {
	Mean, Spread float64
}

func (b Bell) logDensity(x float64) float64 {
	const freedom = 2
	z := (x - b.Mean) / b.Spread
	return -math.Log(b.Spread) - (freedom+1)/2.0*math.Log1p(z*z/freedom)
}

// Crowd is how people at large type, by class.
type Crowd map[string]Bell

// NewCrowd sums up many people's strokes.
func NewCrowd(strokes []Stroke) Crowd {
	const enough = 100
	crowd := Crowd{}
	for class, values := range group(strokes, func(r reading) string { return r.class }) {
		if len(values) >= enough {
			mean := median(values)
			crowd[class] = Bell{mean, deviation(values, mean) / float64(len(values))}
		}
	}
	return crowd
}

// Profile is how one person types.
type Profile struct {
	// Bells has one entry for each class and each context that was seen.
	Bells  map[string]Bell
	Habits map[string]bool
}

// NewProfile shrinks each context towards the owner's class, and that towards the crowd.
func NewProfile(strokes []Stroke, crowd Crowd) Profile {
	p := Profile{Bells: map[string]Bell{}, Habits: map[string]bool{"": true}}
	classes := map[string]string{} // by context
	for _, s := range strokes {
		p.Habits[habit(s.Key)] = true
		for _, r := range s.readings() {
			classes[r.context] = r.class
		}
	}
	for class, values := range group(strokes, func(r reading) string { return r.class }) {
		if common, known := crowd[class]; known {
			p.Bells[class] = shrink(values, common, classPrior)
		}
	}
	for context, values := range group(strokes, func(r reading) string { return r.context }) {
		if own, known := p.Bells[classes[context]]; known {
			p.Bells[context] = shrink(values, own, contextPrior)
		}
	}
	return p
}

func shrink(values []float64, towards Bell, prior float64) Bell {
	n, middle := float64(len(values)), median(values)
	return Bell{
		Mean: (n*middle + prior*towards.Mean) / (n + prior),
		// The median has used up one of the readings.
		Spread: max((deviation(values, middle)+spreadPrior*towards.Spread)/(n-1+spreadPrior), leastSpread),
	}
}

func group(strokes []Stroke, name func(reading) string) map[string][]float64 {
	groups := map[string][]float64{}
	for _, s := range strokes {
		for _, r := range s.readings() {
			groups[name(r)] = append(groups[name(r)], r.value)
		}
	}
	return groups
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// deviation is the sum of the distances from a point. Their mean is the scale of a [Bell].
func deviation(values []float64, from float64) (sum float64) {
	for _, x := range values {
		sum += math.Abs(x - from)
	}
	return sum
}
