package matcher

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tacit-auth/tacit/plugins/internal/blob"
	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
	"github.com/tacit-auth/tacit/plugins/mouse/mlp"
)

// Profile judges curves against one owner. It is not for concurrent use.
type Profile struct {
	Enrolment
	model           *Model
	slopes          Slopes
	owner           average
	within, sitting triangle
	net             mlp.Net
	pass            *mlp.Pass
	extractor       feature.Extractor
	vector          feature.Vector
}

func (m *Model) newProfile() *Profile {
	net := mlp.New(feature.Count, hiddenUnits, 1)
	return &Profile{model: m, net: net, pass: net.NewPass(1)}
}

func (p *Profile) parts() []any {
	parts := []any{&p.Enrolment, p.owner.Mean[:], p.owner.Count[:], p.within[:], p.sitting[:], p.net.Weights}
	for k := range p.slopes {
		parts = append(parts, p.slopes[k][:]) // A slice is read without reflection.
	}
	return parts
}

// Pack returns the profile as a template.
func (p *Profile) Pack(label string) []byte { return blob.Pack(label, p.parts()...) }

// Open reads a template that was packed under the label.
func (m *Model) Open(label string, template []byte) (*Profile, error) {
	p := m.newProfile()
	return p, blob.Open(label, template).Read(p.parts()...).Close()
}

// A tally is the sum over curves of these, then of the traits, then of their presence.
const (
	tallyCurves = iota
	tallyLogOdds
	tallySums
	tallyCounts = tallySums + Traits
	tallyWidth  = tallyCounts + Traits
)

// Width is the length of a tally. Tallies start at zero, and add up.
func (*Profile) Width() int { return tallyWidth }

// Add counts a usable curve in a tally.
func (p *Profile) Add(tally []float64, c *curve.Curve) {
	p.extractor.Measure(c, &p.vector)
	row := rowOf(&p.vector)
	p.model.scale.apply(&row)
	tally[tallyCurves]++
	tally[tallyLogOdds] += p.logOdds(&row)
	p.slopes.remove(&row)
	accumulate(tally[tallySums:tallyCounts], tally[tallyCounts:], &row)
}

func (p *Profile) logOdds(row *Row) float64 {
	// No single curve may outweigh several others.
	const surest = 5
	row.input(p.pass.Input(0))
	return min(max(float64(p.pass.Forward()[0]), -surest), surest)
}

// Signals scores the curves in a tally, of which there must be one at least.
func (p *Profile) Signals(tally []float64) Signals {
	seen := fromSums(tally[tallySums:tallyCounts], tally[tallyCounts:])
	traits := shared(&seen, &p.owner)
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	owner, distance := p.spread(w, traits, 0, &seen, &p.owner).logDensity(&seen.Mean, &p.owner.Mean)
	others := p.spread(w, traits, 1, &seen, &average{})
	neighbour, _ := others.logDensity(&seen.Mean, &p.owner.Mean)
	shipped, _ := others.logDensity(&seen.Mean, &p.model.mean)
	return Signals{
		Enrolment: p.Enrolment, Curves: tally[tallyCurves], LogOdds: tally[tallyLogOdds] / tally[tallyCurves],
		Gaussian: owner - floats.LogSumExp([]float64{neighbour, shipped}), Distance: math.Log(distance + 0.01),
	}
}

// shared lists the traits that both averages have.
func shared(a, b *average) []int {
	traits := make([]int, 0, Traits)
	for j := range Traits {
		if a.Count[j] > 0 && b.Count[j] > 0 {
			traits = append(traits, j)
		}
	}
	return traits
}

// spread is how two averages differ: by the sitting, by the chance of which
// curves they hold and, people times over, by the person. An empty average
// stands for one that is known exactly.
func (p *Profile) spread(w *workspace, traits []int, people float64, a, b *average) spread {
	var chanceA, chanceB [Traits]float64
	for _, j := range traits {
		chanceA[j] = 1 / math.Sqrt(a.Count[j])
		if b.Count[j] > 0 {
			chanceB[j] = 1 / math.Sqrt(b.Count[j])
		}
	}
	return w.spread(traits, func(j int, ks []int, dst []float64) {
		sitting, within, between := p.sitting.row(j), p.within.row(j), p.model.between[j*Traits:]
		for i, k := range ks {
			chance := chanceA[j]*chanceA[k] + chanceB[j]*chanceB[k]
			dst[i] = float64(sitting[k]) + chance*float64(within[k]) + people*float64(between[k])
		}
	})
}
