// Package blob packs templates, states and shipped weights: numbers of fixed
// sizes, and a checksum that also binds them to their purpose and version.
package blob

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
)

// ErrForeign is returned for data that was not packed under the same label.
var ErrForeign = errors.New("it is damaged, or comes from another method or model version")

// Pack joins the parts, which must be of fixed size as [binary.Append] has it.
func Pack(label string, parts ...any) []byte {
	data := make([]byte, crc32.Size)
	for _, part := range parts {
		var err error
		if data, err = binary.Append(data, binary.LittleEndian, part); err != nil {
			panic(fmt.Sprintf("blob: a %T cannot be packed: %v", part, err))
		}
	}
	binary.LittleEndian.PutUint32(data, checksum(label, data[crc32.Size:]))
	return data
}

func checksum(label string, body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(label)), crc32.IEEETable, body)
}

// Reader unpacks parts in the order of packing. After an error it reads nothing.
type Reader struct {
	rest []byte
	err  error
}

// Open starts to read data that was packed under the label.
func Open(label string, data []byte) *Reader {
	if len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != checksum(label, data[crc32.Size:]) {
		return &Reader{err: ErrForeign}
	}
	return &Reader{rest: data[crc32.Size:]}
}

// Read fills the parts, which are pointers or slices.
func (r *Reader) Read(parts ...any) *Reader {
	for _, part := range parts {
		if r.err != nil {
			break
		}
		n, err := decode(r.rest, part)
		if r.rest = r.rest[n:]; err != nil {
			r.err = ErrForeign
		}
	}
	return r
}

// decode is [binary.Decode], which is several times slower than this loop at the
// numbers that make up most of a template.
func decode(data []byte, part any) (int, error) {
	numbers, ok := part.([]float32)
	if !ok || len(data) < 4*len(numbers) {
		return binary.Decode(data, binary.LittleEndian, part)
	}
	for i := range numbers {
		numbers[i], data = math.Float32frombits(binary.LittleEndian.Uint32(data)), data[4:]
	}
	return 4 * len(numbers), nil
}

// Count is the part that goes before a slice that [Slice] is to read.
func Count[T any](slice []T) int64 { return int64(len(slice)) }

// Slice reads a [Count] of at most limit, and then that many elements.
func Slice[T any](r *Reader, limit int) []T {
	var n int64
	if r.Read(&n); n < 0 || n > int64(min(limit, len(r.rest))) {
		r.err = ErrForeign
	}
	if r.err != nil || n == 0 {
		return nil
	}
	slice := make([]T, n)
	r.Read(slice)
	return slice
}

// Close reports whether all was read, and nothing is left.
func (r *Reader) Close() error {
	if len(r.rest) > 0 {
		return ErrForeign
	}
	return r.err
}
