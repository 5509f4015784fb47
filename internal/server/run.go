package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tacit-auth/tacit/internal/socket"
	pam "github.com/tacit-auth/tacit/pam/server"
)

const (
	tendEvery    = time.Minute
	shutdownWait = 5 * time.Second
)

// Run serves browsers on listener, and the host agent on its socket, until ctx
// ends. It calls ready once both accept connections.
func (s *Server) Run(ctx context.Context, listener net.Listener, ready func()) error {
	defer listener.Close()
	if s.config.TLSCert != "" {
		if err := s.loadCertificate(); err != nil {
			return s.config.Mistake("tls_cert", "%w", err)
		}
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil }, MinVersion: tls.VersionTLS12,
		})
	}
	if err := socket.CheckPath("server", s.config.HostSocket); err != nil {
		return s.config.Mistake("host_socket", "%w", err)
	}
	// The socket's mode lets in root and the server's own account, and nobody else.
	hostListener, err := socket.Listen(ctx, s.config.HostSocket)
	if err != nil {
		return err
	}
	host := pam.New(s.config, s.Challenges)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.serve(ctx, listener, s.Handler()) })
	group.Go(func() error { return s.serve(ctx, hostListener, host.Handler()) })
	group.Go(func() error { s.tend(ctx); return nil })
	ready()
	return group.Wait()
}

func (s *Server) serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownWait)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) loadCertificate() error {
	if s.config.TLSCert == "" {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(s.config.TLSCert, s.config.TLSKey)
	if err == nil {
		s.certificate.Store(&certificate)
	}
	return err
}

// tend deletes what has expired, rotates the signing keys, and takes up a renewed certificate.
func (s *Server) tend(ctx context.Context) {
	for ctx.Err() == nil {
		if err := errors.Join(s.Store.Sweep(ctx), s.provider.Tend(ctx), s.loadCertificate()); err != nil && ctx.Err() == nil {
			s.log.Error("upkeep failed, and is tried again in a minute", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(tendEvery):
		}
	}
}
