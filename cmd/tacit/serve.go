package main

import (
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/internal/server"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "serve",
		Short: "Run the server, which makes every decision",
		Long:  "Run the server, which makes every decision. It needs no privileges, and makes its key and its store on first start.",
		Args:  cobra.NoArgs,
		RunE:  serve,
	})
}

func serve(cmd *cobra.Command, _ []string) error {
	c, err := config.Load(configFile)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", c.Listen)
	if err != nil {
		return c.Mistake("listen", "%w", err)
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	s, err := server.New(cmd.Context(), server.Options{Config: c, Log: log})
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Run(cmd.Context(), listener, func() {
		log.Info("serving", "issuer", c.Issuer, "listen", listener.Addr(), "host", c.Host, "host_socket", c.HostSocket)
	})
}
