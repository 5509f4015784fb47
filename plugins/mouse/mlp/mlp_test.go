package mlp

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestANetLearnsTheLogOddsOfItsClasses(t *testing.T) {
	// Unit normals about 1 and -1 have the log-odds 2x.
	rng, net := rand.New(rand.NewPCG(1, 1)), New(1, 8, 1)
	net.Randomise(rng)
	net.Discriminate(Schedule{Steps: 1000, Batch: 64, Rate: 0.02}, func(positive bool, x []float32) {
		if x[0] = float32(rng.NormFloat64() - 1); positive {
			x[0] += 2
		}
	})
	pass := net.NewPass(1)
	for _, x := range []float32{-1.5, -0.5, 0, 1} {
		if pass.Input(0)[0] = x; math.Abs(float64(pass.Forward()[0]-2*x)) > 0.15 {
			t.Errorf("the log-odds at %v are %v", x, pass.Forward()[0])
		}
	}
}

func TestTheGradientIsTheSlopeOfTheOutput(t *testing.T) {
	rng, net := rand.New(rand.NewPCG(2, 2)), New(3, 5, 1)
	net.Randomise(rng)
	pass, errs, gradient := net.NewPass(1), net.NewPass(1).values, make([]float32, len(net.Weights))
	copy(pass.Input(0), []float32{0.7, -1.2, 0.4})
	before := pass.Forward()[0]
	errs[2][0] = 1
	pass.backward(errs, gradient)
	for i, weight := range net.Weights {
		const nudge = 1e-3
		net.Weights[i] += nudge
		slope := (pass.Forward()[0] - before) / nudge
		if net.Weights[i] = weight; math.Abs(float64(slope-gradient[i])) > 1e-3 {
			t.Errorf("weight %d has the gradient %v and the slope %v", i, gradient[i], slope)
		}
	}
}
