package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/pam/agent"
)

func init() {
	var opts agent.Options
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Run the host agent, which relays pam_tacit.so's requests to the server",
		Long: `Run the host agent, which relays pam_tacit.so's requests to the server.

Run it as root: sudo and sshd believe no other agent. It opens no network port
and holds no profile. While the server is down, the module fails closed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return agent.Run(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&opts.Socket, "socket", "/run/tacit/pam.sock", "listen for the module on the unix socket at `PATH`")
	cmd.Flags().StringVar(&opts.Server, "server", "/var/lib/tacit/host.sock", "reach the server on the unix socket at `PATH`")
	root.AddCommand(cmd)
}
