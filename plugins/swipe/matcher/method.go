// Package matcher compares embeddings with an owner's, and turns the result into
// a calibrated likelihood ratio. The plugin and the fitting of its calibration
// both use it.
package matcher

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/swipe/backend"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
)

// Fusion is the default back end: the ratio of two kernel densities, the owner's
// and the background's.
const Fusion = "fusion"

// Backends lists the values of the setting backend.
var Backends = []string{Fusion, "euclidean", "shrunk", "kde", "gmm", "ocsvm", "bsvm"}

// method is a back end, and what makes its scores fit to be averaged: heavy
// tails are pulled in, so that one odd swipe does not outweigh the rest.
type method struct {
	backend.Backend
	temper func(score float64) float64
}

func newMethod(name string, config network.Config) method {
	asIs := func(score float64) float64 { return score }
	kde, rbf := backend.KDE{Bandwidth: config.Bandwidth}, backend.RBF{Gamma: config.Gamma}
	return map[string]method{
		Fusion:      {kde, nil},
		"euclidean": {backend.Euclidean{}, asIs},
		"shrunk":    {backend.Shrunk{}, func(score float64) float64 { return -math.Log1p(-score) }},
		"kde":       {kde, asIs},
		"gmm":       {backend.GMM{}, func(score float64) float64 { return -math.Log(gmmCeiling - score) }},
		"ocsvm":     {backend.OCSVM{RBF: rbf}, asIs},
		"bsvm":      {backend.BSVM{RBF: rbf}, asIs},
	}[name]
}

// gmmCeiling is above any log density that the GMM's least variance allows.
const gmmCeiling = 2.6 * network.Size
