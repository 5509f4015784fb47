// Package mlp is a small multilayer perceptron on gonum's BLAS: rectified hidden
// layers and a linear output.
package mlp

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// Net is a perceptron. Each layer's part of Weights is a row for each input,
// then a row of biases.
type Net struct {
	Sizes   []int
	Weights []float32
}

// New returns a net of zeros with the given layers, the input first.
func New(sizes ...int) Net {
	var n int
	for l := 1; l < len(sizes); l++ {
		n += (sizes[l-1] + 1) * sizes[l]
	}
	return Net{Sizes: sizes, Weights: make([]float32, n)}
}

// Randomise draws the weights from which training starts (He et al. 2015).
func (n Net) Randomise(rng *rand.Rand) {
	for l := range len(n.Sizes) - 1 {
		weights, _ := n.layer(n.Weights, l)
		for i := range weights.Data {
			weights.Data[i] = float32(rng.NormFloat64() / math.Sqrt(float64(weights.Rows)))
		}
	}
}

// layer finds a layer in a slice that is laid out like Weights.
func (n Net) layer(all []float32, l int) (weights blas32.General, biases []float32) {
	for k := range l {
		all = all[(n.Sizes[k]+1)*n.Sizes[k+1]:]
	}
	in, out := n.Sizes[l], n.Sizes[l+1]
	return matrix(all, in, out), all[in*out:][:out]
}

func matrix(data []float32, rows, cols int) blas32.General {
	return blas32.General{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Pass runs a net on batches of one size. It is not for concurrent use.
type Pass struct {
	net  Net
	rows int
	// values holds each layer's activations, a row for each example.
	values [][]float32
}

// NewPass prepares for batches of the given number of examples.
func (n Net) NewPass(rows int) *Pass {
	p := &Pass{net: n, rows: rows}
	for _, size := range n.Sizes {
		p.values = append(p.values, make([]float32, rows*size))
	}
	return p
}

// Input is where the caller puts an example before Forward.
func (p *Pass) Input(row int) []float32 {
	return p.values[0][row*p.net.Sizes[0]:][:p.net.Sizes[0]]
}

// Forward returns the outputs, a row for each example, valid until the next call.
func (p *Pass) Forward() []float32 {
	last := len(p.values) - 1
	for l := range last {
		weights, biases := p.net.layer(p.net.Weights, l)
		out := p.values[l+1]
		for row := range p.rows {
			copy(out[row*len(biases):], biases)
		}
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, matrix(p.values[l], p.rows, weights.Rows), weights, 1, matrix(out, p.rows, weights.Cols))
		if l+1 < last {
			for i, v := range out {
				out[i] = rectify(v)
			}
		}
	}
	return p.values[last]
}

// rectify is max(v, 0) without a branch, which would be mispredicted half the time.
func rectify(v float32) float32 {
	bits := math.Float32bits(v)
	return math.Float32frombits(bits & (bits>>31 - 1))
}
