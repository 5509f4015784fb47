package hinbarji

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
)

// path takes points as x + yi.
func path(points ...complex128) (p []curve.Point) {
	for _, z := range points {
		p = append(p, curve.Point{X: real(z), Y: imag(z)})
	}
	return p
}

var (
	line   = path(0, 1+1i, 3+3i, 4+4i)
	corner = path(0, 3, 3+4i)
	square = path(0, 2, 2+2i, 2i)
	// step turns left by 90° after 1 of its 8 units, and right by 90° after 4.
	step = path(0, 1, 1+3i, 5+3i)
	// hook turns left by 90° after 1 of its 4 units, and left by 45° after 2.
	hook = path(0, 1, 1+1i, 1+1i+cmplx.Rect(2, 3*math.Pi/4))
)

func TestEachFeatureHasTheValueOfItsEquation(t *testing.T) {
	const efficiency, straightness, regularity, crossings, angle, energy, centre, second, third = 0, 1, 2, 3, 4, 5, 16, 17, 18
	for name, c := range map[string]struct {
		path    []curve.Point
		feature int
		want    float64
	}{
		"6: a line is efficient":                   {line, efficiency, 1},
		"6: two sides of a 3-4-5 triangle":         {corner, efficiency, 5.0 / 7},
		"8: a line has one eigenvalue":             {line, straightness, 1},
		"8: a square has two equal ones":           {square, straightness, 0},
		"8: a 4 by 2 rectangle has 4 and 1":        {path(0, 4, 4+2i, 2i), straightness, 3.0 / 4},
		"9: a square is regular":                   {square, regularity, 1},
		"9: distances of 2, 1, 1 and 2":            {line, regularity, 1.5 / (1.5 + 0.5)},
		"4.4: a square does not cross itself":      {square, crossings, 0},
		"4.4: a bow tie does once":                 {path(0, 2+2i, 2, 2i), crossings, 1},
		"4.4: a zigzag back over a line, thrice":   {path(0, 9, 8+1i, 6-1i, 4+1i, 2-1i), crossings, 3},
		"4.4: touching is not crossing":            {path(0, 4, 4+2i, 2, 2i), crossings, 0},
		"12: opposite turns cancel":                {step, angle, 0},
		"12: turns one way add up":                 {hook, angle, 3 * math.Pi / 4},
		"12: the other way is negative":            {path(0, 3, 3-4i), angle, -math.Pi / 2},
		"13: opposite turns add up":                {step, energy, math.Pi},
		"15: equal turns at 1/8 and 4/8":           {step, centre, 5.0 / 16},
		"15: weights 2/3 at 1/4 and 1/3 at 1/2":    {hook, centre, 1.0 / 3},
		"15: a line has its centre halfway":        {line, centre, 0.5},
		"16: equal turns 3/16 from their centre":   {step, second, 9.0 / 256},
		"16: equal turns have no skew":             {step, third, 0},
		"16: 2/3 at -1/12 and 1/3 at 1/6, squared": {hook, second, 2.0/3/144 + 1.0/3/36},
		"16: 2/3 at -1/12 and 1/3 at 1/6, cubed":   {hook, third, -2.0/3/1728 + 1.0/3/216},
	} {
		if got := Measure(c.path)[c.feature]; math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestCurvatureIsADeltaAtEachCorner(t *testing.T) {
	got := Curvature(nil, step)
	if want := []Corner{{1.0 / 8, math.Pi / 2}, {4.0 / 8, -math.Pi / 2}}; len(got) != 2 || got[0] != want[0] || got[1] != want[1] {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSharpBendsAreRunsOfCornersBeyondARightAngle(t *testing.T) {
	// In degrees, the runs beyond 90 are 100; 50+50; 0+50+50 and 50+50+0; 0+50+50+0;
	// and 100-60+0+50+50. The run 100-60+0+50 makes a right angle, and no more.
	var corners []Corner
	for _, degrees := range []float64{100, -60, 0, 50, 50, 0} {
		corners = append(corners, Corner{Theta: degrees * math.Pi / 180})
	}
	if got, want := SharpnessProfile(corners), [5]float64{1, 1, 2, 1, 1}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := SharpnessProfile(Curvature(nil, corner)); got != [5]float64{} {
		t.Errorf("a right angle gives %v", got)
	}
}

func TestSmoothingRemovesSmallInflections(t *testing.T) {
	// Between turns of 1 that lie 1/8 to either side, a turn of -1/2 shows while
	// 2·exp(-(1/8)²/2σ²) < 1/2, which is for σ below 0.075: two of the five widths.
	wiggle := []Corner{{3.0 / 8, 1}, {4.0 / 8, -0.5}, {5.0 / 8, 1}}
	if got, want := InflectionProfile(wiggle), [5]float64{2, 2, 0, 0, 0}; got != want {
		t.Errorf("a wiggle gives %v, want %v", got, want)
	}
	if got, want := InflectionProfile(Curvature(nil, step)), [5]float64{1, 1, 1, 1, 1}; got != want {
		t.Errorf("a step gives %v, want %v", got, want)
	}
}

// wander returns a path on the pixel grid, with its right angles, reversals and touches.
func wander(rng *rand.Rand) []complex128 {
	points, reach := []complex128{0}, 2+rng.IntN(30)
	for range 1 + rng.IntN(60) {
		if by := complex(float64(rng.IntN(2*reach+1)-reach), float64(rng.IntN(2*reach+1)-reach)); by != 0 {
			points = append(points, points[len(points)-1]+by)
		}
	}
	return append(points, points[len(points)-1]+1)
}

func TestNoFeatureChangesWhenACurveIsShiftedScaledOrTurned(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		points := wander(rng)
		want := Measure(path(points...))
		for name, change := range map[string][2]complex128{
			"shifted (equation 3)": {1, complex(2000*rng.Float64(), -2000*rng.Float64())},
			"scaled (equation 4)":  {complex(math.Exp(2*rng.NormFloat64()), 0), 0},
			"turned (equation 5)":  {cmplx.Rect(1, 2*math.Pi*rng.Float64()), 0},
		} {
			var changed []complex128
			for _, z := range points {
				changed = append(changed, z*change[0]+change[1])
			}
			for j, got := range Measure(path(changed...)) {
				if !(math.Abs(got-want[j]) < 1e-6) {
					t.Fatalf("%s, value %d of %v is %v and was %v", name, j, points, got, want[j])
				}
			}
		}
	}
}

func TestSkippingAheadMissesNoCrossing(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		p, want := path(wander(rng)...), 0.0
		for j := 1; j < len(p); j++ {
			for i := 1; i < j; i++ {
				if straddles(p[i-1], p[i], p[j-1], p[j]) && straddles(p[j-1], p[j], p[i-1], p[i]) {
					want++
				}
			}
		}
		if got := SelfIntersection(p); got != want {
			t.Fatalf("%v has %v crossings, and all pairs give %v", p, got, want)
		}
	}
}

func TestEqualFrequencyBinsGiveAFlatSignature(t *testing.T) {
	values := make([]Values, 10*Bins)
	for i, rank := range rand.New(rand.NewPCG(3, 3)).Perm(len(values)) {
		for j := range Count {
			values[i][j] = math.Pow(float64(rank), float64(j+1))
		}
	}
	binning := EqualFrequency(values)
	histograms, x := make([]float64, Count*Bins), make([]float32, Count*Bins)
	count(histograms, binning.Binned(nil, values...))
	signature(x, histograms, float64(len(values)))
	if [152]float32(x) != [152]float32{} {
		t.Errorf("the signature is %v", x)
	}
}
