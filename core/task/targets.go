// Package task makes the built-in task of clicking random targets, and bounds
// the evidence that comes back from it.
package task

import (
	crypto "crypto/rand"
	"math"
	"math/rand/v2"

	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	radius = 24
	// minHop keeps successive targets far enough apart to need a movement.
	minHop = 5 * radius

	minWidth, minHeight = 300, 240
	maxSide             = 16_384
)

// Area is the part of a page in which targets can be shown, in CSS pixels.
type Area struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Check refuses an area that cannot hold the task.
func (a Area) Check() error {
	if a.Width >= minWidth && a.Height >= minHeight && a.Width <= maxSide && a.Height <= maxSide {
		return nil
	}
	return refusal.New("The targets need an area of at least %d by %d pixels, and at most %d a side. Resize the window.", minWidth, minHeight, maxSide)
}

// Picker chooses n targets in an area that passed [Area.Check].
type Picker func(area Area, n int) []sdk.Target

// Random is the Picker for everything but tests. Nobody can predict its targets.
func Random(area Area, n int) []sdk.Target {
	var seed [32]byte
	crypto.Read(seed[:])
	random := rand.New(rand.NewChaCha8(seed)) //nolint:gosec // ChaCha8 with a secret seed is cryptographically strong.
	within := func(side float64) float64 { return math.Round(radius + random.Float64()*(side-2*radius)) }
	targets := make([]sdk.Target, 0, n)
	last := sdk.Target{X: area.Width / 2, Y: area.Height / 2}
	for len(targets) < n {
		next := sdk.Target{X: within(area.Width), Y: within(area.Height), Radius: radius}
		if math.Hypot(next.X-last.X, next.Y-last.Y) >= minHop {
			targets, last = append(targets, next), next
		}
	}
	return targets
}
