package matcher

import (
	"math/rand/v2"
	"slices"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
	"github.com/tacit-auth/tacit/plugins/mouse/mlp"
)

const (
	hiddenUnits = 32
	// mostRows bounds the curves of the owner, and of the cohort, that are measured.
	mostRows = 30_000
	// fewRows or fewer are also learnt as other set-ups would have reported them.
	fewRows = 1000
	// leastCohort is the fewest curves that serve as negatives of their own.
	leastCohort = 200
	// sittingRows make one sitting of the owner's.
	sittingRows = 120
	// The shipped covariances count as so many of the owner's curves and sittings.
	withinPrior, sittingPrior = 150, 20
)

// Setup is another size and polling interval for the same movements.
type Setup struct {
	Size, StepMs float64
}

// Setups must not change who a curve seems to come from.
var Setups = []Setup{{0.8, 0}, {1.25, 0}, {0.9, 1000.0 / 60}, {1.1, 8}}

// Redraw returns the curves as a set-up would have reported them.
func (s Setup) Redraw(curves []curve.Curve, rng *rand.Rand) []curve.Curve {
	redrawn := make([]curve.Curve, len(curves))
	for i := range curves {
		redrawn[i] = curves[i].Redraw(s.Size, s.StepMs, rng.Float64())
	}
	return redrawn
}

// Rows measures the curves, or an even selection of very many.
func (s *Scale) Rows(curves []curve.Curve) []Row {
	var extractor feature.Extractor
	var v feature.Vector
	n := min(len(curves), mostRows)
	rows := make([]Row, 0, n)
	for i := range n {
		if c := &curves[i*len(curves)/n]; feature.Usable(c) {
			extractor.Measure(c, &v)
			rows = append(rows, s.Apply(&v))
		}
	}
	return rows
}

// Enrol builds the profile of the owner, who must have at least one usable curve.
func (m *Model) Enrol(owner, cohort []curve.Curve) *Profile {
	rng := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // The same recordings must give the same template.
	rows := m.Scale.Rows(owner)
	p := m.newProfile()
	p.owner = AverageOf(rows)
	p.Curves = float64(len(rows))
	p.within = *Scatter(rows, &p.owner.Mean).blend(&p.owner.Count, &m.Within, withinPrior).Shrink(0.03)
	var sittings []Row
	for sitting := range slices.Chunk(rows, sittingRows) {
		if len(sitting) == sittingRows && len(rows) >= 3*sittingRows {
			a := AverageOf(sitting)
			sittings = append(sittings, a.Minus(&p.owner))
		}
	}
	counts := AverageOf(sittings).Count
	p.sitting = *Scatter(sittings, &[Traits]float64{}).Shrink(0.3).blend(&counts, &m.Sitting, sittingPrior)
	p.Strangeness = p.strangeness()

	if len(rows) <= fewRows {
		for _, setup := range Setups {
			rows = append(rows, m.Scale.Rows(setup.Redraw(owner, rng))...)
		}
	}
	others := m.Scale.Rows(cohort)
	p.Cohort = len(others) >= leastCohort
	p.net.Randomise(rng)
	schedule := mlp.Schedule{Steps: min(500+len(rows)/4, 3000), Batch: 64, Rate: 0.01, Decay: 0.1}
	p.net.Discriminate(schedule, func(positive bool, x []float32) {
		switch {
		case positive:
			rows[rng.IntN(len(rows))].Input(x)
		case p.Cohort && rng.IntN(8) > 0:
			others[rng.IntN(len(others))].Input(x)
		default:
			for j, v := range m.Negatives[rng.IntN(len(m.Negatives)/len(x))*len(x):][:len(x)] {
				x[j] = float32(v) / grain
			}
		}
	})
	return p
}
