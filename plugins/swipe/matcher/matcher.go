package matcher

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/swipe/backend"
	"github.com/tacit-auth/tacit/plugins/swipe/habit"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

const (
	// LeastOfKind is how many swipes of a kind it takes to judge that kind.
	LeastOfKind = 3
	// MostOfKind is how many a template keeps.
	MostOfKind = 128
)

// Embeddings holds a list for each kind of swipe.
type Embeddings [stroke.Kinds][][]float32

// Matcher is one back end with its background: swipes of the training people,
// who stand for anyone but the owner.
type Matcher struct {
	method      method
	kde         backend.KDE
	background  [stroke.Kinds]backend.Points
	populations []habit.Population
}

// New takes one of [Backends].
func New(name string, config network.Config, background Embeddings, populations []habit.Population) *Matcher {
	m := &Matcher{method: newMethod(name, config), kde: backend.KDE{Bandwidth: config.Bandwidth}, populations: populations}
	for kind, rows := range background {
		m.background[kind] = backend.NewPoints(coarsen(rows))
	}
	return m
}

// Template is what is known of an owner.
type Template struct {
	Standing habit.Standing
	parts    [stroke.Kinds]part
}

// part is for one kind of swipe. With no swipes, that kind cannot be judged.
type part struct {
	swipes int64
	// typicality is the mean log density of the swipes under the background.
	typicality float64
	// distinctness is how well each half of the swipes tells the other half from the background.
	distinctness float64
	model        backend.Model
}

// Knows reports whether the template can judge a kind of swipe.
func (t *Template) Knows(kind stroke.Kind) bool { return t.parts[kind].swipes > 0 }

// Enrol takes at most [MostOfKind] embeddings of each kind, in order of time. It
// leaves out the kinds that the owner or the background has too few of.
func (m *Matcher) Enrol(owner Embeddings, habits habit.Habits) *Template {
	t := Template{Standing: habit.Place(habits, m.populations)}
	for kind, rows := range owner {
		background := m.background[kind]
		if len(rows) < LeastOfKind || len(background.Rows) == 0 {
			continue
		}
		rows = coarsen(rows)
		p := part{swipes: int64(len(rows)), model: m.method.Fit(rows, background.Rows)}
		half := len(rows) / 2
		earlier, later := backend.NewPoints(rows[:half]), backend.NewPoints(rows[half:])
		for i, x := range rows {
			other, anyone := later, m.kde.Closeness(background, x)
			if i >= half {
				other = earlier
			}
			p.typicality += math.Log(anyone+leastDensity) / float64(len(rows))
			p.distinctness += densityRatio(m.kde.Closeness(other, x), anyone) / float64(len(rows))
		}
		t.parts[kind] = p
	}
	return &t
}

const (
	// An owner sometimes swipes like anyone else, which bounds a ratio below.
	astray = 0.2
	// The background is a sample, so its density is never taken for zero.
	leastDensity = 1e-5
)

func densityRatio(owner, anyone float64) float64 {
	return math.Log(astray + owner/(anyone+leastDensity))
}

// Tally sums up the swipes of a stream.
type Tally struct {
	Swipes float64
	OfKind [stroke.Kinds]float64
	Score  float64
	// These describe the part of the template that each swipe met.
	Sparsity, Typicality, Distinctness float64
}

// Add counts in a swipe, of a kind that the template knows, and its score.
func (t *Tally) Add(template *Template, kind stroke.Kind, score float64) {
	p := &template.parts[kind]
	t.Swipes++
	t.OfKind[kind]++
	t.Score += score
	t.Sparsity += 1 / math.Sqrt(float64(p.swipes))
	t.Typicality += p.typicality
	t.Distinctness += p.distinctness
}

// Compare scores one swipe, of a kind that the template knows.
func (m *Matcher) Compare(t *Template, kind stroke.Kind, x []float32) float64 {
	model := t.parts[kind].model
	if m.method.temper != nil {
		return m.method.temper(m.method.Score(model, x))
	}
	return densityRatio(m.kde.Closeness(model.Points, x), m.kde.Closeness(m.background[kind], x))
}

// Spread returns at most limit of the items, evenly spaced.
func Spread[T any](items []T, limit int) []T {
	kept := make([]T, min(limit, len(items)))
	for i := range kept {
		kept[i] = items[i*len(items)/len(kept)]
	}
	return kept
}
