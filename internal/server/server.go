// Package server puts the engine, the pages and the PAM side together, and runs them.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/supervisor"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/web"
)

// Options are what a configuration file cannot say.
type Options struct {
	Config *config.Config
	Log    *slog.Logger
	// Script is a further module for the pages to load.
	Script string
	// Tasks and Clock are for tests, whose recorded people did not answer random
	// tasks. They default to [task.Random] and [time.Now].
	Tasks task.Picker
	Clock func() time.Time
}

// Server is ready to run. More can be added to Mux until it does.
type Server struct {
	Store      *store.Store
	Challenges *challenge.Challenges
	Plugins    []*supervisor.Plugin
	Mux        *http.ServeMux
	// Admit guards a handler that stores something for a stranger.
	Admit func(http.Handler) http.Handler

	config *config.Config
	issuer *url.URL
	log    *slog.Logger
}

// New opens the store and starts the plugins. A plugin that cannot run leaves its
// users to the fallback, but one that refuses its settings is an error.
func New(ctx context.Context, o Options) (_ *Server, err error) {
	s := &Server{config: o.Config, log: o.Log, Mux: http.NewServeMux(), Admit: web.Admitter()}
	if s.issuer, err = url.Parse(o.Config.Issuer); err != nil {
		return nil, err
	}
	if o.Tasks == nil {
		o.Tasks = task.Random
	}
	where := o.Config.Store()
	where.Create, where.Clock = true, o.Clock
	if s.Store, err = store.Open(ctx, where); err != nil {
		return nil, err
	}

	profiles := &profile.Keeper{Store: s.Store}
	for _, spec := range o.Config.PluginSpecs() {
		plugin, err := supervisor.Start(ctx, spec, o.Log)
		switch {
		case errors.Is(err, sdk.ErrBadInput):
			return nil, errors.Join(o.Config.PluginMistake(spec.Name, err), s.Close())
		case err != nil:
			o.Log.Error("a plugin did not start; its users are asked for codes", "plugin", spec.Name, "error", err)
			profiles.Down = append(profiles.Down, spec.Name)
		default:
			s.Plugins, profiles.Plugins = append(s.Plugins, plugin), append(profiles.Plugins, plugin)
		}
	}

	s.Challenges = &challenge.Challenges{
		Store: s.Store, Profiles: profiles, Policy: o.Config.Policy, Tasks: o.Tasks, Phones: o.Config.Phones, Log: o.Log,
	}
	site := &web.Site{
		Issuer: o.Config.Issuer, Challenges: s.Challenges, Log: o.Log, Script: o.Script,
		Enrolments: &enrolment.Enrolments{Store: s.Store, Profiles: profiles, Tasks: o.Tasks, Site: s.issuer.Hostname()},
	}
	site.Register(s.Mux, s.Admit)
	return s, nil
}

// Close ends the plugins and closes the store.
func (s *Server) Close() error {
	for _, plugin := range s.Plugins {
		plugin.Close()
	}
	return s.Store.Close()
}
