package backend

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func all(bandwidth, gamma float64) map[string]Backend {
	return map[string]Backend{
		"euclidean": Euclidean{}, "shrunk": Shrunk{}, "kde": KDE{bandwidth},
		"gmm": GMM{}, "ocsvm": OCSVM{RBF{gamma}}, "bsvm": BSVM{RBF{gamma}},
	}
}

// models/swipe/scikit_values.py writes the file.
func TestEachBackEndGivesScikitLearnsValues(t *testing.T) {
	data, err := os.ReadFile("testdata/scikit.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Bandwidth, Gamma     float64
		Owner, Others, Tests [][]float32
		Scores               map[string][]float64
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		for name, b := range all(c.Bandwidth, c.Gamma) {
			model := b.Fit(c.Owner, c.Others)
			for i, x := range c.Tests {
				if got, want := b.Score(model, x), c.Scores[name][i]; !(math.Abs(got-want) <= 2e-4*max(1, math.Abs(want))) {
					t.Errorf("%s, %d values, point %d: got %v, want %v", name, len(x), i, got, want)
				}
			}
		}
	}
}

func TestIdenticalSwipesGiveFiniteScores(t *testing.T) {
	same, far := []float32{0.5, -0.5, 0.5}, []float32{-1, 1, -1}
	for name, b := range all(0.01, 4) {
		model := b.Fit(slices.Repeat([][]float32{same}, 3), [][]float32{far})
		near, away := b.Score(model, same), b.Score(model, far)
		if !b.Sound(model, 3) || !(near > away) || math.IsInf(near-away, 0) {
			t.Errorf("%s: the same point got %v, and a far one %v", name, near, away)
		}
	}
}

func TestDecayIsWithinAMillionthOfExp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		if x := 70 * random.Float64(); !(math.Abs(decay(x)/math.Exp(-x)-1) <= 1e-6) {
			t.Fatalf("decay(%v) is %v, not %v", x, decay(x), math.Exp(-x))
		}
	}
}

func TestLogScaleFollowsTheSpread(t *testing.T) {
	scale := func(a float32) float64 {
		return Shrunk{}.LogScale(Shrunk{}.Fit([][]float32{{a, a}, {a, -a}, {-a, a}, {-a, -a}}, nil), 2)
	}
	if unit, wide := scale(1), scale(3); math.Abs(unit) > 1e-6 || math.Abs(wide+2*math.Log(3)) > 1e-6 {
		t.Errorf("a deviation of 1 gives %v, and one of 3 gives %v", unit, wide)
	}
}
