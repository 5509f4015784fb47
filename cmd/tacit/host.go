package main

import (
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/pam/agent"
	"github.com/tacit-auth/tacit/pam/client"
	"github.com/tacit-auth/tacit/pam/seat"
)

const pamSocket = "/run/tacit/pam.sock"

func stateDir(root string) string { return filepath.Join(root, client.StateDir) }

func init() {
	opts := agent.Options{Desktop: &seat.Options{}}
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Run the host agent, or look after a fleet of hosts",
		Long: `Run the host agent, which relays pam_tacit.so's requests to the server, and
watches the desktops of those who opted in. After tacit host join, that server
is the fleet's.

Run it as root: sudo and sshd believe no other agent. It listens on no network
port and holds no profile. While the server is down, the module fails closed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !cmd.Flags().Changed("server") {
				if opts.Member, err = client.Load(stateDir(string(opts.Desktop.Root))); err != nil {
					return err
				}
			}
			opts.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return agent.Run(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&opts.Socket, "socket", pamSocket, "listen for the module on the unix socket at `PATH`")
	cmd.Flags().StringVar(&opts.Server, "server", "/var/lib/tacit/host.sock", "reach the server on the unix socket at `PATH`, rather than a fleet's")
	cmd.Flags().StringVar((*string)(&opts.Desktop.Root), "root", "/", "find dev/input, sys, run and "+client.StateDir+" under `DIR`, for tests")
	cmd.AddCommand(joinCommand())
	cmd.AddCommand(hostAdminCommands()...)
	root.AddCommand(cmd)
}
