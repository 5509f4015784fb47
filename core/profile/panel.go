package profile

import (
	"context"
	"fmt"
	"slices"

	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Panel is who judges a source's evidence, and against what.
type Panel struct {
	Judges []scoring.Judge
	// Profiles are those behind each judge's templates.
	Profiles [][]store.Profile
	// Basis changes whenever one of them does.
	Basis string
	// Outdated says that a profile was made by another model version.
	Outdated bool
}

// Heeded returns the plugins for a capture kind whose evidence counts under a rule.
func (k *Keeper) Heeded(kind sdk.CaptureKind, rule policy.Rule) []scoring.Plugin {
	return slices.DeleteFunc(k.For(kind), func(p scoring.Plugin) bool { return !rule.Heeds(p.Description().Name) })
}

// NewPanel gathers a source's profiles. Seen counts a plugin's known fingerprints.
func NewPanel(tx *store.Tx, source store.Source, plugins []scoring.Plugin, seen func(context.Context, string, []uint64) (int, error)) (p Panel, err error) {
	for _, plugin := range plugins {
		description := plugin.Description()
		profiles, err := Complete(tx, source, description.Name)
		if err != nil {
			return p, err
		}
		if scoring.TuningOf(plugin).Shadow { // Its outdated profiles hold nobody up.
			profiles = slices.DeleteFunc(profiles, func(one store.Profile) bool { return one.ModelVersion != description.ModelVersion })
		}
		judge := scoring.Judge{Plugin: plugin, Seen: func(ctx context.Context, fingerprints []uint64) (int, error) {
			return seen(ctx, description.Name, fingerprints)
		}}
		p.Basis += description.Name + " "
		for _, one := range profiles {
			judge.Templates = append(judge.Templates, one.Template)
			p.Basis += fmt.Sprintf("%s:%d ", one.ID, one.Revision)
			p.Outdated = p.Outdated || one.ModelVersion != description.ModelVersion
		}
		p.Judges, p.Profiles = append(p.Judges, judge), append(p.Profiles, profiles)
	}
	return p, nil
}

// Enrolled reports whether any judge has a profile.
func (p Panel) Enrolled() bool {
	return slices.ContainsFunc(p.Profiles, func(profiles []store.Profile) bool { return len(profiles) > 0 })
}
