// Package matcher is the default method. It weighs a per-user perceptron on
// single curves against Gaussian models of the curves' average; docs/mouse.md
// explains why it takes both.
package matcher

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/mouse/blob"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
)

// Model is what the plugin knows of people in general.
type Model struct {
	Scale Scale
	// Mean is the average person's traits, and Between how people's averages differ.
	Mean    [Traits]float64
	Between Covariance
	// Sitting is how one person's average differs from one sitting to the next,
	// and Within how their single curves differ.
	Sitting, Within Covariance
	Calibration     Calibration
	// Negatives holds rows, each value made compact by [Compact].
	Negatives []int8
}

const (
	modelLabel = "mouse matcher model"
	// grain is the number of compact steps in a standard deviation.
	grain = 16
)

// Compact returns a row in the form of [Model.Negatives].
func Compact(row *Row) []int8 {
	x, compact := make([]float32, feature.Count), make([]int8, feature.Count)
	row.Input(x)
	for j, v := range x {
		compact[j] = int8(min(max(math.Round(float64(v*grain)), math.MinInt8), math.MaxInt8))
	}
	return compact
}

func (m *Model) parts() []any {
	return []any{&m.Scale, m.Mean[:], m.Between[:], m.Sitting[:], m.Within[:], &m.Calibration}
}

// Pack returns the model as it is shipped.
func (m *Model) Pack() []byte {
	return blob.Pack(modelLabel, append(m.parts(), blob.Count(m.Negatives), m.Negatives)...)
}

// Unpack reads what [Model.Pack] wrote.
func Unpack(data []byte) (*Model, error) {
	var m Model
	r := blob.Open(modelLabel, data).Read(m.parts()...)
	m.Negatives = blob.Slice[int8](r, len(data))
	return &m, r.Close()
}
