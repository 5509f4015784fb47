package matcher

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/tacit-auth/tacit/plugins/internal/blob"
	"github.com/tacit-auth/tacit/plugins/swipe/backend"
	"github.com/tacit-auth/tacit/plugins/swipe/habit"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
)

// A stored embedding has a byte for each value, which is far finer than a hand repeats itself.
const steps = 127

const (
	// mostStored bounds a stored list.
	mostStored = 1 << 20
	// MostPopulations bounds the data sets of one model.
	MostPopulations = 64
)

func toBytes(rows [][]float32) []byte {
	packed := make([]byte, 0, len(rows)*network.Size)
	for _, row := range rows {
		for _, value := range row {
			packed = append(packed, byte(math.Round(float64(value)*steps)+steps))
		}
	}
	return packed
}

var byteValues = func() (values [256]float32) {
	for i := range values {
		values[i] = float32(i-steps) / steps
	}
	return values
}()

func fromBytes(packed []byte) [][]float32 {
	values := make([]float32, len(packed)/network.Size*network.Size)
	for i := range values {
		values[i] = byteValues[packed[i]]
	}
	return slices.AppendSeq(make([][]float32, 0, len(values)/network.Size), slices.Chunk(values, network.Size))
}

// coarsen rounds embeddings as storing them does.
func coarsen(rows [][]float32) [][]float32 { return fromBytes(toBytes(rows)) }

// Pack binds the template to a label, which names the model and the back end.
func (t *Template) Pack(label string) []byte {
	parts := []any{t.Standing}
	for _, p := range t.parts {
		points := toBytes(p.model.Points.Rows)
		parts = append(parts, p.swipes, p.typicality, p.distinctness,
			blob.Count(points), points, blob.Count(p.model.Values), p.model.Values)
	}
	return blob.Pack(label, parts...)
}

// Unpack is the reverse of [Template.Pack].
func (m *Matcher) Unpack(label string, data []byte) (*Template, error) {
	var t Template
	r := blob.Open(label, data).Read(&t.Standing)
	for kind := range t.parts {
		p := &t.parts[kind]
		r.Read(&p.swipes, &p.typicality, &p.distinctness)
		p.model.Points = backend.NewPoints(fromBytes(blob.Slice[byte](r, mostStored)))
		p.model.Values = blob.Slice[float32](r, mostStored)
		if p.swipes > 0 && !m.method.Sound(p.model, network.Size) {
			return nil, blob.ErrForeign
		}
	}
	if t.Standing.Population < 0 || t.Standing.Population >= int64(len(m.populations)) {
		return nil, blob.ErrForeign
	}
	return &t, r.Close()
}

func calibrationLabel(onnx []byte) string {
	return fmt.Sprintf("swipe calibration 2 %v %x", Backends, sha256.Sum256(onnx))
}

// Pack binds the calibration to its network.
func (c Calibration) Pack(onnx []byte) []byte {
	parts := []any{blob.Count(c.Populations)}
	for _, population := range c.Populations {
		for _, values := range population {
			parts = append(parts, blob.Count(values), values)
		}
	}
	for _, scale := range c.Scales {
		parts = append(parts, scale.Familiar, scale.Stranger)
	}
	for _, rows := range c.Background {
		points := toBytes(rows)
		parts = append(parts, blob.Count(points), points)
	}
	return blob.Pack(calibrationLabel(onnx), parts...)
}

// UnpackCalibration refuses a calibration that was made for another network.
func UnpackCalibration(onnx, data []byte) (Calibration, error) {
	var populations int64
	r := blob.Open(calibrationLabel(onnx), data).Read(&populations)
	if populations < 1 || populations > MostPopulations {
		return Calibration{}, blob.ErrForeign
	}
	c := Calibration{Populations: make([]habit.Population, populations), Scales: make([]Scale, len(Backends))}
	for i := range c.Populations {
		for kind := range c.Populations[i] {
			c.Populations[i][kind] = blob.Slice[float32](r, mostStored)
		}
		if !c.Populations[i].Sound() {
			return Calibration{}, blob.ErrForeign
		}
	}
	for i := range c.Scales {
		c.Scales[i].Familiar = make([]Familiar, populations)
		r.Read(c.Scales[i].Familiar, &c.Scales[i].Stranger)
	}
	for kind := range c.Background {
		c.Background[kind] = fromBytes(blob.Slice[byte](r, mostStored))
	}
	return c, r.Close()
}
