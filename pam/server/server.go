// Package server decides the PAM requests that host agents bring.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/desktop"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/api"
)

// maxBody leaves room for an account in thousands of groups.
const maxBody = 1 << 20

// Server speaks for the host of its Desktops, under their policy.
type Server struct {
	Challenges *challenge.Challenges
	Desktops   *desktop.Desktops
	Issuer     string
}

// New returns the server of a configuration.
func New(c *config.Config, challenges *challenge.Challenges) *Server {
	return &Server{Challenges: challenges, Issuer: c.Issuer, Desktops: &desktop.Desktops{
		Store: challenges.Store, Profiles: challenges.Profiles, Config: c.Desktop, Policy: c.Policy, Host: c.Host,
	}}
}

// Handler serves the calls of package api. The caller must let none but that
// host's agent reach it.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+api.BeginPath, handle(s, s.begin))
	mux.Handle("POST "+api.AnswerPath, handle(s, s.answer))
	mux.Handle("POST "+api.DesktopPath, handle(s, s.desktop))
	mux.Handle("POST "+api.EvidencePath, serve(s, s.evidence))
	return mux
}

// handle serves a call that is decided in one transaction.
func handle[In, Out any](s *Server, decide func(*store.Tx, In) (Out, error)) http.HandlerFunc {
	return serve(s, func(ctx context.Context, call In) (reply Out, err error) {
		err = s.Challenges.Store.Write(ctx, func(tx *store.Tx) (err error) {
			reply, err = decide(tx, call)
			return err
		})
		return reply, err
	})
}

func serve[In, Out any](s *Server, answer func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var call In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&call); err != nil {
			http.Error(w, "malformed call", http.StatusBadRequest)
			return
		}
		reply, err := answer(r.Context(), call)
		if err != nil {
			if !errors.Is(err, context.Canceled) {
				s.Challenges.Log.Error("a host's call could not be decided", "path", r.URL.Path, "error", err)
			}
			http.Error(w, "no decision", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // An agent that misses the reply fails closed.
	}
}

func (s *Server) evidence(ctx context.Context, e api.Evidence) (reply api.Desktop, err error) {
	evidence := desktop.Evidence{Seat: e.Seat, Device: e.Device, Age: max(e.Age, 0)}
	if err = evidence.Events.UnmarshalBinary(e.Events); err == nil {
		reply.Order, err = s.Desktops.Submit(ctx, evidence)
	}
	return reply, err
}

func (s *Server) desktop(tx *store.Tx, call api.DesktopCall) (reply api.Desktop, err error) {
	visit, err := s.Desktops.Visit(tx, call.Seat)
	if err == nil && call.Unheeded != "" {
		err = visit.Unheeded(call.Unheeded)
	}
	if err == nil && call.Action != nil {
		if reply.Problem, err = visit.Act(*call.Action); err == nil {
			visit, err = s.Desktops.Visit(tx, call.Seat)
		}
	}
	if err != nil {
		return reply, err
	}
	reply.Order, reply.UnlockServices = visit.Order(), s.Desktops.Config.UnlockServices
	reply.Status, err = visit.Status()
	return reply, err
}
