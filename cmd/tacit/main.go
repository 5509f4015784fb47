// Command tacit is the server, the host agent and the admin's tool.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/store"
)

// version is set by `make build`.
var version = "unknown"

// root gets its subcommands from the files that define them.
var root = &cobra.Command{
	Use:           "tacit",
	Short:         "Tell the owner of an account by how they move, in Linux PAM and OpenID Connect",
	Version:       version,
	SilenceUsage:  true,
	SilenceErrors: true,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "tacit:", err)
		os.Exit(1)
	}
}

// group makes a command that only holds others. Unlike cobra's default, it fails
// on a mistyped one, which a script must not take for success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// withStore runs fn on the store that the configuration names. The server may be running.
func withStore(ctx context.Context, fn func(*config.Config, *store.Store) error) error {
	c, err := config.Load(configFile)
	if err != nil {
		return err
	}
	s, err := store.Open(ctx, c.Store())
	if err != nil {
		return err
	}
	return errors.Join(fn(c, s), s.Close())
}
