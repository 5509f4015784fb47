package matcher

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tacit-auth/tacit/plugins/internal/blob"
	"github.com/tacit-auth/tacit/plugins/swipe/habit"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
)

func TestAHigherScoreNeverGivesALowerRatio(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		unit := Range{Scale: 1}
		c := Curve{Score: unit, Typicality: unit, Distinctness: unit, Lift: 2 - 6*random.Float64()}
		for i := range c.Weights {
			c.Weights[i] = random.NormFloat64()
		}
		low := Tally{Swipes: 4, Score: 10 * random.NormFloat64(), Sparsity: 1, Typicality: 9 * random.NormFloat64(), Distinctness: 9 * random.NormFloat64()}
		low.OfKind[0] = 4
		high := low
		high.Score += random.ExpFloat64()
		if !(c.Ratio(&high) >= c.Ratio(&low)) {
			t.Fatalf("%+v gives %v for %+v, and %v for a score of %v", c, c.Ratio(&low), low, c.Ratio(&high), high.Score)
		}
	}
}

func TestTheStrangersCurveTakesOverWithNovelty(t *testing.T) {
	unit := Range{Scale: 1}
	bold := Curve{Score: unit, Typicality: unit, Distinctness: unit}
	wary := bold
	wary.Lift = -4
	scale := Scale{Familiar: []Familiar{{Curve: bold, Usual: 1, Foreign: 2}}, Stranger: wary}
	tally := &Tally{Swipes: 1, Score: 5}
	b, w := bold.Ratio(tally), wary.Ratio(tally)
	for novelty, want := range map[float64]float64{0: b, 1: b, 1.5: (b + w) / 2, 2: w, 9: w} {
		if got := scale.Ratio(habit.Standing{Novelty: novelty}, tally); math.Abs(got-want) > 1e-12 || w >= b {
			t.Errorf("a novelty of %v gives %v, not %v", novelty, got, want)
		}
	}
}

func FuzzCalibration(f *testing.F) {
	seed := Calibration{Populations: make([]habit.Population, 1), Background: Embeddings{{make([]float32, network.Size)}}}
	for range Backends {
		seed.Scales = append(seed.Scales, Scale{Familiar: make([]Familiar, 1)})
	}
	if _, err := UnpackCalibration(nil, seed.Pack(nil)); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Pack(nil)[len(blob.Pack("")):])
	f.Fuzz(func(t *testing.T, body []byte) {
		c, err := UnpackCalibration(nil, blob.Pack(calibrationLabel(nil), body))
		if err != nil {
			return
		}
		again, err := UnpackCalibration(nil, c.Pack(nil))
		if err != nil || !bytes.Equal(again.Pack(nil), c.Pack(nil)) {
			t.Errorf("a calibration did not survive packing: %v", err)
		}
	})
}
