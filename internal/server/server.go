// Package server puts the engine, the pages, the provider and the PAM side together, and runs them.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/passkey"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/selfservice"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/supervisor"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/oidc"
	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/web"
)

// Limits for each address, by the second. One address can be a whole office, or a
// client's busy server.
const (
	requestRate, requestBurst = 500, 2000
	admitRate, admitBurst     = 20, 300
)

// Options are what a configuration file cannot say.
type Options struct {
	Config *config.Config
	Log    *slog.Logger
	// Script is a further module for the pages to load.
	Script string
	// First is the first factor where there is no upstream. It defaults to a passkey.
	First challenge.First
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

	provider *oidc.Provider
	config   *config.Config
	issuer   *url.URL
	log      *slog.Logger

	certificate atomic.Pointer[tls.Certificate]
}

// New opens the store and starts the plugins. A plugin that cannot run leaves its
// users to the fallback, but one that refuses its settings is an error.
func New(ctx context.Context, o Options) (_ *Server, err error) {
	s := &Server{config: o.Config, log: o.Log, Mux: http.NewServeMux(), Admit: web.Limit(admitRate, admitBurst)}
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

	if err := supervisor.Containment(); err != nil {
		o.Log.Warn("plugins are not fully contained", "error", err)
	}
	profiles := &profile.Keeper{Store: s.Store}
	for _, spec := range o.Config.PluginSpecs() {
		plugin, err := supervisor.Start(ctx, spec, o.Log)
		switch {
		case errors.Is(err, sdk.ErrBadInput):
			return nil, errors.Join(o.Config.PluginMistake(spec.Name, err), s.Close())
		case err != nil && spec.Tuning.Shadow:
			o.Log.Error("a plugin in shadow did not start", "plugin", spec.Name, "error", err)
		case err != nil:
			o.Log.Error("a plugin did not start; its users are asked for codes", "plugin", spec.Name, "error", err)
			profiles.Down = append(profiles.Down, spec.Name)
		default:
			s.Plugins, profiles.Plugins = append(s.Plugins, plugin), append(profiles.Plugins, plugin)
		}
	}

	if err := s.assemble(ctx, o, profiles); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) assemble(ctx context.Context, o Options, profiles *profile.Keeper) (err error) {
	c, host := o.Config, s.issuer.Hostname()
	s.Challenges = &challenge.Challenges{
		Store: s.Store, Profiles: profiles, Tasks: o.Tasks, Phones: c.Phones, First: cmp.Or(o.First, challenge.FirstPasskey), Log: o.Log,
	}
	if net.ParseIP(host) == nil {
		if s.Challenges.Passkeys, err = passkey.New(s.issuer); err != nil {
			return c.Mistake("issuer", "%w", err)
		}
	}
	site := &web.Site{
		Issuer: c.Issuer, Challenges: s.Challenges, Log: o.Log, Script: o.Script,
		Enrolments: &enrolment.Enrolments{Store: s.Store, Profiles: profiles, Tasks: o.Tasks, Site: host},
		Accounts:   &selfservice.Accounts{Store: s.Store, Profiles: profiles, Passkeys: s.Challenges.Passkeys, Site: host},
	}
	if u := c.Upstream; u != nil {
		s.Challenges.First, site.Upstream, site.Enrolments.Upstream = challenge.FirstUpstream, u.Name, u.Issuer
		if len(u.FallbackACR) > 0 {
			s.Challenges.UpstreamFallback = u.Issuer
		}
	}
	if err := s.Store.Write(ctx, func(tx *store.Tx) error { return tx.ForgetUpstreamFactors(s.Challenges.UpstreamFallback) }); err != nil {
		return err
	}
	site.Accounts.PasskeyFirst = s.Challenges.First == challenge.FirstPasskey && len(c.Clients) > 0
	s.provider = oidc.New(c, s.Challenges)
	site.BeginUpstream = s.provider.BeginFallback
	site.Register(s.Mux, s.Admit)
	s.provider.Register(s.Mux, s.Admit)
	return s.provider.Tend(ctx)
}

// Handler is what browsers and clients reach.
func (s *Server) Handler() http.Handler {
	return web.BehindProxies(s.config.Proxies(), web.Limit(requestRate, requestBurst)(web.Guard(s.issuer, s.Mux)))
}

// Close ends the plugins and closes the store.
func (s *Server) Close() error {
	for _, plugin := range s.Plugins {
		plugin.Close()
	}
	return s.Store.Close()
}
