package challenge

import (
	"context"
	"fmt"

	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/core/store"
)

// panel is who judges a try, and against what.
type panel struct {
	judges []scoring.Judge
	// profiles are those behind each judge's templates.
	profiles [][]store.Profile
	// basis changes whenever one of them does.
	basis string
	// outdated says that a profile was made by another model version.
	outdated bool
}

func (v *visit) panel() (p panel, err error) {
	source, err := v.source()
	if err != nil {
		return p, err
	}
	for _, plugin := range v.plugins() {
		description := plugin.Description()
		profiles, err := profile.Complete(v.tx, source, description.Name)
		if err != nil {
			return p, err
		}
		judge := scoring.Judge{Plugin: plugin, Seen: v.seen(source.UserID, description.Name)}
		p.basis += description.Name + " "
		for _, one := range profiles {
			judge.Templates = append(judge.Templates, one.Template)
			p.basis += fmt.Sprintf("%s:%d ", one.ID, one.Revision)
			p.outdated = p.outdated || one.ModelVersion != description.ModelVersion
		}
		p.judges, p.profiles = append(p.judges, judge), append(p.profiles, profiles)
	}
	return p, nil
}

func (c *Challenges) seen(userID, plugin string) func(context.Context, []uint64) (int, error) {
	return func(ctx context.Context, fingerprints []uint64) (n int, err error) {
		err = c.Store.Read(ctx, func(tx *store.Tx) error {
			n, err = tx.CountFingerprints(userID, plugin, fingerprints)
			return err
		})
		return n, err
	}
}
