package mlp

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// Schedule says how a net is trained: by AdamW (Loshchilov and Hutter 2019), at
// a rate that falls to zero.
type Schedule struct {
	Steps, Batch int
	Rate, Decay  float64
}

// Train changes the weights of n. At each step draw fills the input of every
// row of a batch, and then slope turns each row's outputs, in place, into the
// gradient of its loss.
func (n Net) Train(s Schedule, draw, slope func(row int, values []float32)) {
	pass, errs := n.NewPass(s.Batch), n.NewPass(s.Batch).values
	gradient := make([]float32, len(n.Weights))
	mean, square := make([]float32, len(n.Weights)), make([]float32, len(n.Weights))
	last := len(n.Sizes) - 1
	for step := range s.Steps {
		for row := range s.Batch {
			draw(row, pass.Input(row))
		}
		copy(errs[last], pass.Forward())
		for row := range s.Batch {
			slope(row, errs[last][row*n.Sizes[last]:][:n.Sizes[last]])
		}
		pass.backward(errs, gradient)

		const keepMean, keepSquare, floor = 0.9, 0.99, 1e-12
		t := float64(step + 1)
		rate := s.Rate * (1 - float64(step)/float64(s.Steps))
		stride := float32(rate * math.Sqrt(1-math.Pow(keepSquare, t)) / (1 - math.Pow(keepMean, t)))
		shrink := float32(1 - rate*s.Decay)
		for i, g := range gradient {
			// The floor also keeps idle weights out of slow subnormal numbers.
			mean[i] = keepMean*mean[i] + (1-keepMean)*g + floor
			square[i] = keepSquare*square[i] + (1-keepSquare)*g*g + floor
			n.Weights[i] = shrink*n.Weights[i] - stride*mean[i]/float32(math.Sqrt(float64(square[i])))
		}
	}
}

// backward propagates the output's errors, and sets the gradient of the weights.
func (p *Pass) backward(errs [][]float32, gradient []float32) {
	clear(gradient)
	for l := len(errs) - 2; l >= 0; l-- {
		slopes, biases := p.net.layer(gradient, l)
		above := matrix(errs[l+1], p.rows, slopes.Cols)
		blas32.Gemm(blas.Trans, blas.NoTrans, 1, matrix(p.values[l], p.rows, slopes.Rows), above, 1, slopes)
		for row := range p.rows {
			for i, e := range above.Data[row*len(biases):][:len(biases)] {
				biases[i] += e
			}
		}
		if l > 0 {
			weights, _ := p.net.layer(p.net.Weights, l)
			blas32.Gemm(blas.NoTrans, blas.Trans, 1, above, weights, 0, matrix(errs[l], p.rows, slopes.Rows))
			for i, v := range p.values[l] {
				if v == 0 {
					errs[l][i] = 0
				}
			}
		}
	}
}

// Discriminate trains a net with one output to give the log-odds that an example
// is positive, at even prior odds. Draw fills x with an example of either class.
func (n Net) Discriminate(s Schedule, draw func(positive bool, x []float32)) {
	n.Train(s, func(row int, x []float32) { draw(row%2 == 1, x) }, func(row int, out []float32) {
		out[0] = float32(Sigmoid(float64(out[0])) - float64(row%2))
	})
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(logOdds float64) float64 {
	return 1 / (1 + math.Exp(-max(-30, logOdds)))
}
