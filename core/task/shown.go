package task

import (
	"slices"

	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Shown is a task as a page gets it.
type Shown struct {
	sdk.Task
	// LimitMs is the time allowed, or 0 for no limit.
	LimitMs int64 `json:"limitMs"`
}

// WantsMotion reports whether a plugin reads the motion sensors. A page asks
// for no sensor that none does.
func WantsMotion(plugins []scoring.Plugin) bool {
	return slices.ContainsFunc(plugins, func(p scoring.Plugin) bool { return slices.Contains(p.Description().Sources, sdk.Motion) })
}
