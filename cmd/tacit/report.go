package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/store"
)

// tally is what enforcing would have done for one account and service.
type tally struct {
	Who     string `json:"who"`
	Service string `json:"service"`
	NoCode  int    `json:"no_code"`
	Asked   int    `json:"asked"`
	Denied  int    `json:"denied"`
	Locked  int    `json:"locked"`
}

func init() {
	var since time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Say what enforcing would have done where the policy observes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if since <= 0 {
				return errors.New("--since must be a time, such as 24h")
			}
			tallies := map[[2]string]tally{}
			if err := withStore(cmd.Context(), func(_ *config.Config, s *store.Store) error {
				return s.Read(cmd.Context(), func(tx *store.Tx) error {
					return tx.EachAudit(store.AuditFilter{Since: tx.Now.Add(-since)}, func(r audit.Record) error {
						count(tallies, r)
						return nil
					})
				})
			}); err != nil {
				return err
			}
			rows := slices.AppendSeq([]tally{}, maps.Values(tallies))
			slices.SortFunc(rows, func(a, b tally) int { return cmp.Or(cmp.Compare(a.Who, b.Who), cmp.Compare(a.Service, b.Service)) })
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(rows)
			}
			return printTallies(cmd.OutOrStdout(), rows)
		},
	}
	durationFlag(cmd, &since, "since", 7*24*time.Hour, "only what is no older than a `DURATION`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	root.AddCommand(cmd)
}

func count(tallies map[[2]string]tally, r audit.Record) {
	key := [2]string{r.User, cmp.Or(r.Request.Service, r.Request.Client)}
	if r.Request.Account != "" {
		key[0] = store.UnixAccount{Name: r.Request.Account, Host: r.Request.Host}.String()
	}
	t := tallies[key]
	t.Who, t.Service = key[0], key[1]
	if n := map[audit.Event]*int{audit.Granted: &t.NoCode, audit.Ignored: &t.NoCode, audit.Asked: &t.Asked, audit.Denied: &t.Denied, audit.Locked: &t.Locked}[r.Would]; n != nil {
		*n++
		tallies[key] = t
	}
}

func printTallies(w io.Writer, rows []tally) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(w, "Nothing was observed in that time. PAM's requests reach Tacit after `tacit pam enable`.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WHO\tSERVICE\tNO CODE\tASKED\tDENIED\tLOCKED")
	for _, t := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\n", t.Who, t.Service, t.NoCode, t.Asked, t.Denied, t.Locked)
	}
	if slices.ContainsFunc(rows, func(t tally) bool { return t.Denied > 0 }) {
		fmt.Fprintln(table, "\nInvite or exempt those who would be denied before you enforce. `tacit audit` has the reasons.")
	}
	return table.Flush()
}
