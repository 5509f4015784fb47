package rhythm

import "math"

// fullEvidence is how many strokes an entry had in the recordings behind the model.
// Fewer give a weaker ratio, and more no stronger one.
const fullEvidence = 40

// Model is what fit makes.
type Model struct {
	Crowd Crowd
	// Weights go with [Tally.Terms], and Unfamiliar with [Tally.Unfamiliar].
	Weights    []float64
	Unfamiliar float64
}

// Tally sums up strokes against one profile. It can be stored as JSON.
type Tally struct {
	Strokes, Habitual, Strange float64
	Channels                   [channels]struct{ Count, Ratio, Distance float64 }
}

// Add weighs one more stroke.
func (t *Tally) Add(s Stroke, owner Profile, crowd Crowd) {
	if t.Strokes++; habit(s.Key) != "" {
		if t.Habitual++; !owner.Habits[habit(s.Key)] {
			t.Strange++
		}
	}
	for _, r := range s.readings() {
		own, seen := owner.Bells[r.context]
		if !seen {
			own, seen = owner.Bells[r.class]
		}
		if common, known := crowd[r.class]; seen && known && own.Spread > 0 {
			sums := &t.Channels[r.channel]
			sums.Count++
			sums.Ratio += own.logDensity(r.value) - common.logDensity(r.value)
			sums.Distance += min(math.Abs(r.value-own.Mean)/own.Spread, 3)
		}
	}
}

// Terms are 1 and, for holds and for flights, the mean log ratio of a reading and its
// mean distance from the owner's.
func (t Tally) Terms() []float64 {
	terms := []float64{1}
	for _, sums := range t.Channels {
		n := max(sums.Count, 1)
		terms = append(terms, sums.Ratio/n, sums.Distance/n)
	}
	return terms
}

// Unfamiliar grows, from 0 to 1, with digits and capitals that were typed in a way that the owner never did.
func (t Tally) Unfamiliar() float64 { return math.Sqrt(t.Strange / max(t.Habitual, 1)) }

// Support is the share of a full ratio that the readings can bear.
func (t Tally) Support() float64 {
	return min(t.Channels[hold].Count/fullEvidence, t.Channels[flight].Count/(fullEvidence/2), 1)
}

// Ratio is the calibrated log likelihood ratio. Habits can only lower it: anyone can copy them.
func (m Model) Ratio(t Tally) float64 {
	ratio := 0.0
	for i, term := range t.Terms() {
		ratio += m.Weights[i] * term
	}
	return ratio*t.Support() + min(m.Unfamiliar, 0)*t.Unfamiliar()
}
