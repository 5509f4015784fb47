package matcher

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/swipe/backend"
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
	method     method
	kde        backend.KDE
	background [stroke.Kinds]backend.Points
}

// New takes one of [Backends].
func New(name string, config network.Config, background Embeddings) *Matcher {
	m := &Matcher{method: newMethod(name, config), kde: backend.KDE{Bandwidth: config.Bandwidth}}
	for kind, rows := range background {
		m.background[kind] = backend.NewPoints(coarsen(rows))
	}
	return m
}

// Template is what is known of an owner.
type Template [stroke.Kinds]part

// part is for one kind of swipe. With no swipes, that kind cannot be judged.
type part struct {
	swipes int64
	// typicality is the mean log density of the swipes under the background.
	typicality float64
	model      backend.Model
}

// Knows reports whether the template can judge a kind of swipe.
func (t *Template) Knows(kind stroke.Kind) bool { return t[kind].swipes > 0 }

// Enrol takes at most [MostOfKind] embeddings of each kind. It leaves out the
// kinds that the owner or the background has too few of.
func (m *Matcher) Enrol(owner Embeddings) *Template {
	var t Template
	for kind, rows := range owner {
		background := m.background[kind]
		if len(rows) < LeastOfKind || len(background.Rows) == 0 {
			continue
		}
		rows = coarsen(rows)
		t[kind] = part{swipes: int64(len(rows)), model: m.method.Fit(rows, background.Rows)}
		for _, x := range rows {
			t[kind].typicality += math.Log(m.kde.Closeness(background, x)) / float64(len(rows))
		}
	}
	return &t
}

// Tally sums up the swipes of a stream.
type Tally struct {
	Swipes float64
	Score  float64
	// Sparsity and Typicality describe the part of the template that each swipe met.
	Sparsity, Typicality float64
}

// Add counts another tally's swipes in.
func (t *Tally) Add(more Tally) {
	t.Swipes += more.Swipes
	t.Score += more.Score
	t.Sparsity += more.Sparsity
	t.Typicality += more.Typicality
}

// Compare tallies one swipe, of a kind that the template knows.
func (m *Matcher) Compare(t *Template, kind stroke.Kind, x []float32) Tally {
	p := &t[kind]
	tally := Tally{Swipes: 1, Sparsity: 1 / math.Sqrt(float64(p.swipes)), Typicality: p.typicality}
	if m.method.temper != nil {
		tally.Score = m.method.temper(m.method.Score(p.model, x))
		return tally
	}
	// An owner sometimes swipes like anyone else, which bounds the ratio below.
	// The background is a sample, so its density is never taken for nearly zero.
	const astray, leastDensity = 0.03, 1e-3
	tally.Score = math.Log(astray + m.kde.Closeness(p.model.Points, x)/(m.kde.Closeness(m.background[kind], x)+leastDensity))
	return tally
}

// Spread returns at most limit of the items, evenly spaced.
func Spread[T any](items []T, limit int) []T {
	kept := make([]T, min(limit, len(items)))
	for i := range kept {
		kept[i] = items[i*len(items)/len(kept)]
	}
	return kept
}
