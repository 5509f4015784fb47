package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/pam/agent"
	"github.com/tacit-auth/tacit/pam/seat"
)

const pamSocket = "/run/tacit/pam.sock"

func init() {
	opts := agent.Options{Desktop: &seat.Options{}}
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Run the host agent, which relays PAM's requests and watches desktops",
		Long: `Run the host agent, which relays pam_tacit.so's requests to the server, and
watches the desktops of those who opted in.

Run it as root: sudo and sshd believe no other agent. It opens no network port
and holds no profile. While the server is down, the module fails closed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return agent.Run(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&opts.Socket, "socket", pamSocket, "listen for the module on the unix socket at `PATH`")
	cmd.Flags().StringVar(&opts.Server, "server", "/var/lib/tacit/host.sock", "reach the server on the unix socket at `PATH`")
	cmd.Flags().StringVar((*string)(&opts.Desktop.Root), "root", "/", "find dev/input, sys, run and var/lib/tacit-host under `DIR`, for tests")
	root.AddCommand(cmd)
}
