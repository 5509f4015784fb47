package server

import (
	"context"
	"errors"

	"github.com/tacit-auth/tacit/core/config"
)

// Reload reads the configuration's file again, and returns what now holds. Calls
// under way end under the old one. After an error the old one holds, whole.
func (s *Server) Reload(ctx context.Context) (_ *config.Config, err error) {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if s.stopping.Load() {
		return nil, errors.New("the server is stopping")
	}
	defer func() { s.metrics.Reloaded(err) }()
	old := s.current
	c, err := old.config.Reread()
	if err != nil {
		return nil, err
	}
	next, err := s.build(ctx, c, old)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.current = next
	s.mu.Unlock()
	go func() {
		<-old.alone // Still older calls may be using a plugin that the last reload kept.
		old.calls.Wait()
		old.plugins.closeAllBut(next.plugins)
		close(next.alone)
	}()
	return c, nil
}

// join returns the current generation, whose plugins stay until its calls are done.
func (s *Server) join() *generation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.current.calls.Add(1)
	return s.current
}
