package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/supervisor"
)

var configFile string

func init() {
	root.PersistentFlags().StringVar(&configFile, "config", cmp.Or(os.Getenv("TACIT_CONFIG"), "/etc/tacit/tacit.toml"),
		"read the configuration from `FILE`; also $TACIT_CONFIG")
	root.AddCommand(group("config", "Work with the configuration", &cobra.Command{
		Use:   "check [FILE]",
		Short: "Name the line and the cause of each mistake",
		Long:  "Name the line and the cause of each mistake. Each plugin is started, and given its settings. Nothing is changed.",
		Args:  cobra.MaximumNArgs(1),
		RunE:  checkConfig,
	}))
}

// group makes a command that only holds others. Unlike cobra's default, it fails
// on a mistyped one, which a script must not take for success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func checkConfig(cmd *cobra.Command, args []string) error {
	file := append(args, configFile)[0]
	c, err := config.Load(file)
	if err != nil {
		return err
	}
	var mistakes []error
	if c.TLSCert != "" {
		if _, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey); err != nil {
			mistakes = append(mistakes, c.Mistake("tls_cert", "%w", err))
		}
	}
	for _, spec := range c.PluginSpecs() {
		if plugin, err := supervisor.Start(cmd.Context(), spec, slog.New(slog.DiscardHandler)); err != nil {
			mistakes = append(mistakes, c.PluginMistake(spec.Name, err))
		} else {
			plugin.Close()
		}
	}
	if len(mistakes) > 0 {
		return errors.Join(mistakes...)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s is valid. Issuer: %s. Plugins: %d. Clients: %d. Policy rules: %d.\n",
		file, c.Issuer, len(c.Plugins), len(c.Clients), len(c.Policy))
	return nil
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
