package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/store"
)

func init() {
	backup := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the whole store to a new file, while the server runs",
		Long: `Write the whole store, as it is at one instant, to a new file. The server can
keep running. Secrets and profiles stay encrypted, so a restore needs the key
file too: back that up as well, and keep the two apart.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withStore(cmd.Context(), func(c *config.Config, s *store.Store) error {
				contents, err := s.Backup(cmd.Context(), args[0])
				if err == nil {
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. %s\nA restore needs the key %s, from %s.\n", args[0], listContents(contents), contents.KeyID, c.KeyFile)
				}
				return err
			})
		},
	}

	var how store.Restoration
	restore := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty store from a backup of either kind of database",
		Long: `Fill an empty store from a backup, which may come from either kind of database.
Put the key file in place first, and start the server afterwards.

Sessions, tokens, open invitations and desktop trust are left out, since they may
have been used or ended after the backup.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := config.Load(configFile)
			if err != nil {
				return err
			}
			how.SpentStep = factor.Step(time.Now()) + 1
			contents, err := store.Restore(cmd.Context(), c.Store(), args[0], how)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Restored the store of %s. %s\n", when(contents.Made), listContents(contents))
			if !how.Moved {
				fmt.Fprintln(cmd.OutOrStdout(), "Sessions, tokens and open invitations were left out. Repeat any later erasure, suspension, reset or revocation.")
			}
			return nil
		},
	}
	restore.Flags().BoolVar(&how.Moved, "move", false, "keep sessions, tokens and invitations: only if the server was stopped before the backup, and has stayed so")
	root.AddCommand(backup, restore)
}

func listContents(c store.Contents) string {
	return fmt.Sprintf("Users: %d. Profiles: %d. Hosts: %d. Audit records: %d.", c.Rows["users"], c.Rows["profiles"], c.Rows["hosts"], c.Rows["audit"])
}
