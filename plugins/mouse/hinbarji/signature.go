package hinbarji

import "slices"

// Bins is the number of bins in each value's histogram (section 5).
const Bins = 8

// Binning holds the upper edges of each value's bins, but for the last.
type Binning [Count][Bins - 1]float64

// EqualFrequency places the edges so that the bins hold equal shares of the
// values, as far as ties allow. There must be some values.
func EqualFrequency(values []Values) (b Binning) {
	column := make([]float64, len(values))
	for j := range b {
		for i := range values {
			column[i] = values[i][j]
		}
		slices.Sort(column)
		for k := range b[j] {
			b[j][k] = column[((k+1)*len(column)-1)/Bins]
		}
	}
	return b
}

// Binned appends to dst the bin of each value.
func (b *Binning) Binned(dst []uint8, values ...Values) []uint8 {
	for _, v := range values {
		for j := range v {
			var bin uint8
			for bin < Bins-1 && v[j] > b[j][bin] {
				bin++
			}
			dst = append(dst, bin)
		}
	}
	return dst
}

// count adds binned curves to the 19 histograms, which lie end to end.
func count(histograms []float64, binned []uint8) {
	for i, bin := range binned {
		histograms[i%Count*Bins+int(bin)]++
	}
}

// signature normalises the histograms into a net's input: 0 stands for an even
// share of the curves, and 1 for twice that.
func signature(x []float32, histograms []float64, curves float64) {
	for i, n := range histograms {
		x[i] = float32(n/curves*Bins - 1)
	}
}
