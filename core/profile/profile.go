// Package profile builds profiles from recordings, and keeps the recordings from
// which they can be built again. Plugins are called between transactions; a
// profile's revision catches what changed meanwhile.
package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// ErrUnavailable means that a plugin did not build a profile.
var ErrUnavailable = errors.New("plugin unavailable")

// Keeper looks after the profiles of all users.
type Keeper struct {
	Store   *store.Store
	Plugins []scoring.Plugin
	// Down names the configured plugins that did not start.
	Down []string
}

// Asking returns the plugins that have a task for a capture kind: those of
// [Keeper.For], and then those that bring a page.
func (k *Keeper) Asking(kind sdk.CaptureKind) []scoring.Plugin { return task.Asking(k.Plugins, kind) }

// For returns the plugins that judge the built-in task of a capture kind, and its free use.
func (k *Keeper) For(kind sdk.CaptureKind) []scoring.Plugin {
	return slices.DeleteFunc(slices.Clone(k.Plugins), func(p scoring.Plugin) bool { return p.Description().Task != task.For(kind) })
}

// Draft is the next revision of a profile, not yet saved.
type Draft struct {
	Profile      store.Profile
	recordings   []store.Recording
	fingerprints []uint64
}

// build has the plugin make a template from the recordings. The draft has none
// if they hold less evidence than needed.
func build(ctx context.Context, plugin scoring.Plugin, p store.Profile, recordings []store.Recording, needed float64) (Draft, error) {
	description := plugin.Description()
	req := sdk.EnrolRequest{CaptureKind: p.Source.CaptureKind}
	for _, recording := range recordings {
		var events sdk.Events
		if err := events.UnmarshalBinary(recording.Events); err != nil {
			return Draft{}, fmt.Errorf("recording %s: %w", recording.ID, err)
		}
		req.Owner = append(req.Owner, events.Only(description.Sources))
	}
	enrolment, err := plugin.Enrol(ctx, req)
	if err != nil {
		return Draft{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	p.ModelVersion, p.Evidence, p.Template = description.ModelVersion, enrolment.Evidence, nil
	draft := Draft{Profile: p, recordings: recordings}
	if len(enrolment.Template) > 0 && enrolment.Evidence >= needed {
		draft.Profile.Template, draft.fingerprints = enrolment.Template, enrolment.Fingerprints
	}
	return draft, nil
}

func (d Draft) save(tx *store.Tx) error {
	if err := tx.SaveProfile(d.Profile, d.recordings); err != nil {
		return err
	}
	if len(d.fingerprints) == 0 {
		return nil
	}
	if err := tx.RememberFingerprints(d.Profile.Source.UserID, d.Profile.Plugin, d.fingerprints, true); err != nil {
		return err
	}
	return tx.TrimFingerprints(d.Profile.Source.UserID)
}

func record(tx *store.Tx, p store.Profile, event audit.Event, reason string) error {
	user, err := tx.User(p.Source.UserID)
	if err != nil {
		return err
	}
	return tx.Audit(audit.Record{
		Event: event, User: user.Name, Source: p.Source.ID, Reason: fmt.Sprintf("%s profile %s: %s", p.Plugin, p.ID, reason),
	})
}

// Complete lists a source's profiles for one plugin that can be scored against, oldest first.
func Complete(tx *store.Tx, source store.Source, plugin string) ([]store.Profile, error) {
	profiles, err := tx.Profiles(source)
	return slices.DeleteFunc(profiles, func(p store.Profile) bool { return p.Plugin != plugin || p.Template == nil }), err
}

// Refresh rebuilds those of a source's profiles that were made by another model
// version, so that an upgrade makes nobody enrol again. A plugin in shadow gets
// [scoring.ShadowPatience] for it, and its failure is no error.
func (k *Keeper) Refresh(ctx context.Context, source store.Source) error {
	for _, plugin := range k.Asking(source.CaptureKind) {
		if err := k.refresh(ctx, source, plugin); err != nil && !scoring.TuningOf(plugin).Shadow {
			return err
		}
	}
	return nil
}

func (k *Keeper) refresh(ctx context.Context, source store.Source, plugin scoring.Plugin) error {
	if scoring.TuningOf(plugin).Shadow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, scoring.ShadowPatience)
		defer cancel()
	}
	description := plugin.Description()
	var profiles []store.Profile
	if err := k.Store.Read(ctx, func(tx *store.Tx) (err error) {
		profiles, err = Complete(tx, source, description.Name)
		return err
	}); err != nil {
		return err
	}
	for _, p := range profiles {
		if p.ModelVersion == description.ModelVersion {
			continue
		}
		reason := fmt.Sprintf("rebuilt from its recordings for model %s", description.ModelVersion)
		if err := k.revise(ctx, plugin, p, audit.Rebuilt, reason, nil); err != nil {
			return err
		}
	}
	return nil
}

// revise builds a complete profile again, after an optional edit. If the plugin
// makes no template of the recordings, the stored profile stays as it is.
func (k *Keeper) revise(ctx context.Context, plugin scoring.Plugin, p store.Profile, event audit.Event, reason string,
	edit func([]store.Recording) []store.Recording,
) error {
	var recordings []store.Recording
	if err := k.Store.Read(ctx, func(tx *store.Tx) (err error) {
		recordings, err = tx.Recordings(p)
		return err
	}); err != nil {
		return err
	}
	if edit != nil {
		recordings = edit(recordings)
	}
	draft, err := build(ctx, plugin, p, recordings, 0)
	if err != nil {
		return err
	}
	if draft.Profile.Template == nil {
		return fmt.Errorf("%w: %s makes no template from the recordings of profile %s", ErrUnavailable, p.Plugin, p.ID)
	}
	return k.Store.Write(ctx, func(tx *store.Tx) error {
		if err := draft.save(tx); err != nil {
			return err
		}
		return record(tx, p, event, reason)
	})
}
