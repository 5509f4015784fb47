// Package swipe holds the swipe plugin's shipped model. README.md is its model
// card, and train.sh makes it.
package swipe

import "embed"

// The files of a model's folder.
const (
	NetworkFile     = "swipeformer.onnx"
	CalibrationFile = "calibration.bin"
)

// Files is the shipped model's folder.
//
//go:embed swipeformer.onnx calibration.bin
var Files embed.FS
