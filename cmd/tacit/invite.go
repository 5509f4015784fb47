package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/account"
	"github.com/tacit-auth/tacit/core/enrolment"
)

func inviteCommand() *cobra.Command {
	cmd := withLinks(changeCommand("invite NAME | --csv FILE", "Add users, and print their one-time invitation links", 1, inviteUsers))
	cmd.Flags().String("csv", "", "invite everyone in a `FILE` with the columns name, and optionally groups and unix")
	cmd.Flags().Bool("local", false, "link no upstream account: for people who use PAM alone")
	oneName := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("csv") {
			return oneName(cmd, args)
		}
		if len(args) > 0 || cmd.Flags().Changed("group") || cmd.Flags().Changed("unix") {
			return errors.New("with --csv, names, groups and Unix accounts come from the file alone")
		}
		return nil
	}
	return cmd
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
	links.Local, _ = j.cmd.Flags().GetBool("local")
	token, err := account.Invite(j.tx, name, links)
	if err != nil {
		return invitation{}, err
	}
	user, err := account.Find(j.tx, name)
	return j.invitation(user.Name, token), err
}

func inviteUsers(j job) (result, error) {
	if file, _ := j.cmd.Flags().GetString("csv"); len(j.args) == 0 {
		return inviteRoster(j, file)
	}
	links, err := j.links()
	if err != nil {
		return nil, err
	}
	return j.invite(j.args[0], links)
}

// inviteRoster passes over those who are set up or suspended, so a file can be used
// again for the rest. After any mistake nobody is invited.
func inviteRoster(j job, file string) (result, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, ignored, err := account.ReadRoster(file, f, j.config.Host)
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 {
		j.cmd.PrintErrf("tacit: %s: ignoring the columns %q\n", file, ignored)
	}
	list := slices.Grow(invitations{}, len(entries))
	for _, entry := range entries {
		one, err := j.invite(entry.Name, entry.Links)
		switch {
		case errors.Is(err, account.ErrEnrolled), errors.Is(err, account.ErrSuspended):
			j.cmd.PrintErrf("tacit: %s:%d: not invited, and not changed: %s %v\n", file, entry.Line, entry.Name, errors.Unwrap(err))
		case err != nil:
			return nil, fmt.Errorf("%s:%d: %w", file, entry.Line, err)
		default:
			list = append(list, one)
		}
	}
	return list, nil
}
