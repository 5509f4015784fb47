package blob

import (
	"errors"
	"slices"
	"testing"
)

func TestOnlyWhatWasPackedUnderALabelIsRead(t *testing.T) {
	numbers := []float32{1, 2, 3}
	packed := Pack("a", int64(7), Count(numbers), numbers)
	read := func(label string, data []byte, limit int) ([]float32, error) {
		r := Open(label, data).Read(new(int64))
		return Slice[float32](r, limit), r.Close()
	}
	if got, err := read("a", packed, 3); err != nil || !slices.Equal(got, numbers) {
		t.Fatalf("got %v, %v", got, err)
	}
	flipped := slices.Clone(packed)
	flipped[len(flipped)-1] ^= 1
	for name, c := range map[string]struct {
		label string
		data  []byte
		limit int
	}{
		"another label":       {"b", packed, 3},
		"a flipped bit":       {"a", flipped, 3},
		"nothing":             {"a", nil, 3},
		"too long a slice":    {"a", packed, 2},
		"a count below zero":  {"a", Pack("a", int64(7), int64(-1)), 3},
		"too few elements":    {"a", Pack("a", int64(7), int64(3), numbers[:2]), 3},
		"something left over": {"a", Pack("a", int64(7), int64(2), numbers), 3},
	} {
		if _, err := read(c.label, c.data, c.limit); !errors.Is(err, ErrForeign) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
