package matcher

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tacit-auth/tacit/plugins/mouse/blob"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
	"github.com/tacit-auth/tacit/plugins/mouse/mlp"
)

// Profile judges curves against one owner. It is not for concurrent use.
type Profile struct {
	Enrolment
	model           *Model
	owner           Average
	within, sitting Covariance
	net             mlp.Net
	pass            *mlp.Pass
}

// Enrolment is what calibration has to know of how a profile was made.
type Enrolment struct {
	Curves float64
	// Strangeness is how far the owner is from the shipped people, as a squared
	// Mahalanobis distance for each trait.
	Strangeness float64
	// Cohort is set when the negatives came from the owner's own setting.
	Cohort bool
}

func (m *Model) newProfile() *Profile {
	net := mlp.New(feature.Count, hiddenUnits, 1)
	return &Profile{model: m, net: net, pass: net.NewPass(1)}
}

func (p *Profile) parts() []any {
	return []any{&p.Enrolment, p.owner.Mean[:], p.owner.Count[:], p.within[:], p.sitting[:], p.net.Weights}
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

// Add counts a curve, which v describes, in a tally.
func (p *Profile) Add(tally []float64, v *feature.Vector) {
	row := p.model.Scale.Apply(v)
	p.AddRow(tally, &row)
}

// AddRow is Add for a curve that is on the model's scale already.
func (p *Profile) AddRow(tally []float64, row *Row) {
	// No single curve may outweigh several others.
	const surest = 5
	row.Input(p.pass.Input(0))
	tally[tallyCurves]++
	tally[tallyLogOdds] += min(max(float64(p.pass.Forward()[0]), -surest), surest)
	accumulate(tally[tallySums:tallyCounts], tally[tallyCounts:], row)
}

// Ratio is the calibrated log-likelihood ratio of the curves in a tally.
func (p *Profile) Ratio(tally []float64) float64 {
	return p.model.Calibration.Ratio(p.Signals(tally))
}

// Signals are the raw scores of some curves against a profile.
type Signals struct {
	Enrolment Enrolment
	Curves    float64
	// LogOdds is the perceptron's mean.
	LogOdds float64
	// Neighbour is the log-likelihood ratio of the owner against someone who
	// shares the owner's setting, and Anyone against either such a person or one
	// of the shipped people.
	Neighbour, Anyone float64
	// Distance is the logarithm of the squared Mahalanobis distance from the
	// owner, for each trait.
	Distance float64
}

// Signals scores the curves in a tally, of which there must be one at least.
func (p *Profile) Signals(tally []float64) Signals {
	seen := average(tally[tallySums:tallyCounts], tally[tallyCounts:])
	traits := shared(&seen, &p.owner)
	owner, distance := p.spread(traits, 0, &seen, &p.owner).logDensity(&seen.Mean, &p.owner.Mean)
	others := p.spread(traits, 1, &seen, &Average{})
	neighbour, _ := others.logDensity(&seen.Mean, &p.owner.Mean)
	shipped, _ := others.logDensity(&seen.Mean, &p.model.Mean)
	return Signals{
		Enrolment: p.Enrolment, Curves: tally[tallyCurves], LogOdds: tally[tallyLogOdds] / tally[tallyCurves],
		Neighbour: owner - neighbour, Anyone: owner - floats.LogSumExp([]float64{neighbour, shipped}),
		Distance: math.Log(distance + 0.01),
	}
}

func (p *Profile) strangeness() float64 {
	_, distance := p.spread(shared(&p.owner, &p.owner), 1, &p.owner, &Average{}).logDensity(&p.owner.Mean, &p.model.Mean)
	return distance
}

// shared lists the traits that both averages have.
func shared(a, b *Average) []int {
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
func (p *Profile) spread(traits []int, people float64, a, b *Average) spread {
	var chanceA, chanceB [Traits]float64
	for _, j := range traits {
		chanceA[j] = 1 / math.Sqrt(a.Count[j])
		if b.Count[j] > 0 {
			chanceB[j] = 1 / math.Sqrt(b.Count[j])
		}
	}
	return newSpread(traits, func(j int, ks []int, dst []float64) {
		sitting, within, between := p.sitting[j*Traits:], p.within[j*Traits:], p.model.Between[j*Traits:]
		for i, k := range ks {
			chance := chanceA[j]*chanceA[k] + chanceB[j]*chanceB[k]
			dst[i] = float64(sitting[k]) + chance*float64(within[k]) + people*float64(between[k])
		}
	})
}
