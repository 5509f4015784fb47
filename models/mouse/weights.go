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
