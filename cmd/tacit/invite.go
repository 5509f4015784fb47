package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/account"
	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/store"
)

// A roster is stored in batches, with a rest after each in which the server can write.
const (
	batchSize = 50
	batchRest = 20 * time.Millisecond
)

func inviteCommand() *cobra.Command {
	cmd := withTerms(withLinks(changeCommand("invite NAME | --csv FILE", "Add users, and print their one-time invitation links", 1, inviteUser)))
	file := cmd.Flags().String("csv", "", "invite everyone in a `FILE` with the columns name, and optionally groups, unix and upstream")
	oneName, one := cmd.Args, cmd.RunE
	cmd.Args = nil
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("csv") {
			if err := oneName(cmd, args); err != nil {
				return err
			}
			return one(cmd, args)
		}
		if len(args) > 0 || slices.ContainsFunc([]string{"group", "unix", "upstream"}, cmd.Flags().Changed) {
			return errors.New("with --csv, names, groups and accounts come from the file alone")
		}
		return withStore(cmd.Context(), func(c *config.Config, s *store.Store) error { return inviteRoster(job{cmd: cmd, config: c}, s, *file) })
	}
	return cmd
}

func withTerms(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("local", false, "link no upstream account: for people who use PAM alone")
	cmd.Flags().String("upstream", "", "link the upstream account with this `NAME`, e-mail address or sub, if it is not the user's name")
	cmd.MarkFlagsMutuallyExclusive("local", "upstream")
	return cmd
}

func (j job) terms() (terms enrolment.Terms) {
	terms.Local, _ = j.cmd.Flags().GetBool("local")
	terms.Account, _ = j.cmd.Flags().GetString("upstream")
	return terms
}

type invitation struct {
	User    string    `json:"user"`
	Link    string    `json:"link"`
	Expires time.Time `json:"expires"`
}

func (i invitation) print(w io.Writer) {
	fmt.Fprintf(w, "Give this to %s alone. It works once, until %s.\n%s\n", i.User, when(i.Expires), i.Link)
}

// invitations are printed for a mail merge. No name can begin as a formula does.
type invitations []invitation

func (list invitations) print(w io.Writer) {
	rows := [][]string{{"name", "link", "expires"}}
	for _, i := range list {
		rows = append(rows, []string{i.User, i.Link, i.Expires.Format(time.RFC3339)})
	}
	_ = csv.NewWriter(w).WriteAll(rows) // The caller's writer keeps the error.
}

func (j job) invitation(user, token string) invitation {
	return invitation{User: user, Link: j.config.Issuer + enrolment.Path(token), Expires: j.tx.Now.Add(enrolment.InvitationLife).UTC().Truncate(time.Second)}
}

func (j job) invite(name string, links account.Links) (invitation, error) {
	token, err := account.Invite(j.tx, name, links)
	return j.invitation(strings.ToLower(name), token), err
}

func inviteUser(j job) (result, error) {
	links, err := j.links()
	if err != nil {
		return nil, err
	}
	links.Terms = j.terms()
	return j.invite(j.args[0], links)
}

// inviteRoster invites nobody if the file has a mistake. It passes over those who are
// set up or suspended, so a file can be used again for the rest.
func inviteRoster(j job, s *store.Store, file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	entries, ignored, err := account.ReadRoster(file, f, j.config.Host)
	if err == nil {
		err = s.Read(j.cmd.Context(), func(tx *store.Tx) error { return account.CheckRoster(tx, file, entries) })
	}
	if err != nil {
		return err
	}
	if len(ignored) > 0 {
		j.cmd.PrintErrf("tacit: %s: ignoring the columns %q\n", file, ignored)
	}
	list := invitations{}
	for batch := range slices.Chunk(entries, batchSize) {
		var more invitations
		var skipped []string
		if err := s.Write(j.cmd.Context(), func(tx *store.Tx) (err error) {
			more, skipped, err = job{cmd: j.cmd, config: j.config, tx: tx}.inviteEach(file, batch)
			return err
		}); err != nil {
			return errors.Join(err, show(j.cmd, list)) // Those links are the only ones that work now.
		}
		for _, note := range skipped {
			j.cmd.PrintErrln("tacit:", note)
		}
		list = append(list, more...)
		time.Sleep(batchRest)
	}
	return show(j.cmd, list)
}

func (j job) inviteEach(file string, entries []account.Entry) (list invitations, skipped []string, err error) {
	for _, entry := range entries {
		entry.Local = j.terms().Local
		one, err := j.invite(entry.Name, entry.Links)
		switch {
		case errors.Is(err, account.ErrEnrolled), errors.Is(err, account.ErrSuspended):
			skipped = append(skipped, fmt.Sprintf("%s:%d: not invited, and not changed: %s %v", file, entry.Line, entry.Name, errors.Unwrap(err)))
		case err != nil:
			return nil, nil, fmt.Errorf("%s:%d: %w", file, entry.Line, err)
		default:
			list = append(list, one)
		}
	}
	return list, skipped, nil
}
