// Command tacit is the server, the host agent and the admin's tool.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// root gets its subcommands from the files that define them.
var root = &cobra.Command{
	Use:           "tacit",
	Short:         "Tell the owner of an account by how they move, in Linux PAM and OpenID Connect",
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
