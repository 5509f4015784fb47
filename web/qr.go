package web

import (
	"bytes"
	"image/png"

	"github.com/boombuler/barcode/qr"
)

// qrCode returns a PNG with one pixel a module. The style sheet scales it, and
// adds the quiet zone.
func qrCode(text string) ([]byte, error) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return nil, err
	}
	var picture bytes.Buffer
	err = png.Encode(&picture, code)
	return picture.Bytes(), err
}
