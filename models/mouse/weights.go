// Package mouse holds the mouse plugin's shipped weights. README.md is their
// model card, and the command in fit makes them.
package mouse

import _ "embed" // for the weights

// Matcher is the default method's model.
//
//go:embed matcher.bin
var Matcher []byte

// Hinbarji is the model of the paper's method.
//
//go:embed hinbarji.bin
var Hinbarji []byte

// Calibration holds both methods' calibration, as TOML.
//
//go:embed calibration.toml
var Calibration []byte

// HeldOut holds, under the name of each desk user, the calibration that the others
// alone give. It serves to measure on those users, and is no part of the plugin.
//
//go:embed heldout.toml
var HeldOut []byte
