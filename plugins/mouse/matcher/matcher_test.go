package matcher

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tacit-auth/tacit/plugins/mouse/feature"
)

func TestThePerceptronHasNoSayForAnOwnerUnlikeTheShippedPeople(t *testing.T) {
	c := Calibration{Familiar: []float64{0, 0, 1, 0, 0, 0, 0}, Strange: make([]float64, 4), Cohort: []float64{0, 0.5, 0, 0, 0}}
	for name, test := range map[string]struct {
		enrolment Enrolment
		want      float64
	}{
		"one who clicks targets like them": {Enrolment{Curves: 110, Strangeness: 0.3}, 4},
		"one who is halfway to strange":    {Enrolment{Curves: 110, Strangeness: 1.2}, 2},
		"one with other traits":            {Enrolment{Curves: 110, Strangeness: 3}, 0},
		"one at ordinary work":             {Enrolment{Curves: 5000, Strangeness: 0.3, Wandering: 0.2}, 0},
		"one of whom little is known":      {Enrolment{Curves: 40, Strangeness: 0.3}, 0},
		"unless there is a cohort":         {Enrolment{Curves: 5000, Strangeness: 3, Cohort: true}, 2},
	} {
		if got := c.Ratio(Signals{Enrolment: test.enrolment, Curves: 20, LogOdds: 4, Distance: -1}); math.Abs(got-test.want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestCurvesFarFromTheOwnersNeverCountForThem(t *testing.T) {
	c := Calibration{Cohort: []float64{0, 10, 0, 0, 0}}
	if got := c.Ratio(Signals{Enrolment: Enrolment{Cohort: true}, Curves: 20, LogOdds: 5, Distance: 0.5}); got != 0 {
		t.Errorf("the ratio is %v", got)
	}
}

func TestRegressionFindsASlopeDespiteGaps(t *testing.T) {
	rng, rows := rand.New(rand.NewPCG(1, 1)), make([]Row, 500)
	for i := range rows {
		length := float32(rng.NormFloat64())
		if rows[i][feature.LogLength], rows[i].Traits()[0] = length, 3+2*length; length > 0.5 {
			rows[i].Traits()[0] = float32(math.NaN())
		}
	}
	if s := regress(rows, 0.01); math.Abs(float64(s[feature.LogLength][0]-2)) > 0.01 || math.Abs(float64(s[constant][0]-3)) > 0.01 {
		t.Errorf("the slope is %v and the constant %v", s[feature.LogLength][0], s[constant][0])
	}
}

func TestASpreadGivesTheMahalanobisDistance(t *testing.T) {
	// The inverse of [[2, 1], [1, 2]] is [[2, -1], [-1, 2]]/3, so (1, -1) lies at 2, or 1 a trait.
	s := new(workspace).spread([]int{0, 5}, func(j int, ks []int, dst []float64) {
		for i, k := range ks {
			if dst[i] = 1; j == k {
				dst[i] = 2
			}
		}
	})
	density, distance := s.logDensity(&[Traits]float64{0: 1, 1: 99, 5: -1}, &[Traits]float64{})
	if want := -math.Log(3)/2 - (tails+2)/2*math.Log1p(2.0/tails); math.Abs(distance-1) > 1e-3 || math.Abs(density-want) > 1e-3 {
		t.Errorf("the distance is %v, and the density %v and not %v", distance, density, want)
	}
}
