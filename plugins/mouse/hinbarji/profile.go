package hinbarji

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tacit-auth/tacit/plugins/internal/blob"
	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/mlp"
)

const (
	hiddenUnits = 50
	// sessionCurves is the paper's shortest session, and the longest trained on.
	sessionCurves = 100
	// leastCohort is the fewest curves that serve as negatives of their own.
	leastCohort = 2 * sessionCurves
)

// Model is what a first user needs: other people's curves.
type Model struct {
	Binning Binning
	// Negatives is binned curves, one person after another.
	Negatives []uint8
}

const modelLabel = "mouse hinbarji model"

// Pack returns the model as it is shipped.
func (m *Model) Pack() []byte {
	return blob.Pack(modelLabel, &m.Binning, blob.Count(m.Negatives), m.Negatives)
}

// Unpack reads what [Model.Pack] wrote.
func Unpack(data []byte) (*Model, error) {
	var m Model
	r := blob.Open(modelLabel, data).Read(&m.Binning)
	m.Negatives = blob.Slice[uint8](r, len(data))
	return &m, r.Close()
}

// Fit learns a model from people's curves, one person after another.
func Fit(curves []curve.Curve) *Model {
	values := measureAll(curves)
	m := &Model{Binning: EqualFrequency(values)}
	m.Negatives = m.Binning.Binned(nil, values...)
	return m
}

// measureAll returns the values of those curves that have a path.
func measureAll(curves []curve.Curve) []Values {
	var values []Values
	for i := range curves {
		if curves[i].Travels() {
			values = append(values, Measure(curves[i].Points))
		}
	}
	return values
}

// Profile is one user's 152-50-1 perceptron (section 5). It is not for
// concurrent use.
type Profile struct {
	model   *Model
	binning Binning
	cohort  bool
	net     mlp.Net
}

func (m *Model) newProfile() *Profile {
	return &Profile{model: m, binning: m.Binning, net: mlp.New(Count*Bins, hiddenUnits, 1)}
}

// Enrol trains on sessions of the owner, who must have a curve with a path,
// against sessions of the cohort or, without one, of the shipped people.
func (m *Model) Enrol(owner, cohort []curve.Curve) *Profile {
	p := m.newProfile()
	own, others, negatives := measureAll(owner), measureAll(cohort), m.Negatives
	if p.cohort = len(others) >= leastCohort; p.cohort {
		p.binning = EqualFrequency(slices.Concat(own, others))
		negatives = p.binning.Binned(nil, others...)
	}
	positives := p.binning.Binned(nil, own...)

	rng := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // The same recordings must give the same template.
	p.net.Randomise(rng)
	curves := min(sessionCurves, max(1, len(own)/5))
	histograms := make([]float64, Count*Bins)
	schedule := mlp.Schedule{Steps: min(300+len(own)/10, 1500), Batch: 64, Rate: 0.003, Decay: 1}
	p.net.Discriminate(schedule, func(positive bool, x []float32) {
		from := negatives
		if positive {
			from = positives
		}
		clear(histograms)
		count(histograms, from[rng.IntN(len(from)/Count-curves+1)*Count:][:curves*Count])
		signature(x, histograms, float64(curves))
	})
	return p
}

func (p *Profile) parts() []any { return []any{&p.binning, &p.cohort, p.net.Weights} }

// Pack returns the profile as a template.
func (p *Profile) Pack(label string) []byte { return blob.Pack(label, p.parts()...) }

// Open reads a template that was packed under the label.
func (m *Model) Open(label string, template []byte) (*Profile, error) {
	p := m.newProfile()
	return p, blob.Open(label, template).Read(p.parts()...).Close()
}

// Width is the length of a tally: the number of curves, then their histograms.
func (*Profile) Width() int { return 1 + Count*Bins }

// Add counts a curve in a tally.
func (p *Profile) Add(tally []float64, c *curve.Curve) {
	if c.Travels() {
		var binned [Count]uint8
		tally[0]++
		count(tally[1:], p.binning.Binned(binned[:0], Measure(c.Points)))
	}
}

// Terms are what a calibration's weights multiply. They grow with the number of
// curves, from zero for none.
func (p *Profile) Terms(tally []float64) []float64 {
	pass := p.net.NewPass(1)
	signature(pass.Input(0), tally[1:], max(1, tally[0]))
	logOdds, weight := float64(pass.Forward()[0]), tally[0]/(tally[0]+30)
	return []float64{weight, weight * math.Asinh(logOdds/4)}
}

// Calibration holds the weights of [Profile.Terms], for profiles that were trained
// against the shipped people and for those that had a cohort.
type Calibration struct {
	Shipped []float64 `toml:"shipped"`
	Cohort  []float64 `toml:"cohort"`
}

// Fits reports whether there is a weight for each term.
func (c Calibration) Fits() bool { return len(c.Shipped) == 2 && len(c.Cohort) == 2 }

// Ratio is the calibrated log-likelihood ratio of the curves in a tally.
func (c Calibration) Ratio(p *Profile, tally []float64) float64 {
	if p.cohort {
		return floats.Dot(c.Cohort, p.Terms(tally))
	}
	return floats.Dot(c.Shipped, p.Terms(tally))
}
