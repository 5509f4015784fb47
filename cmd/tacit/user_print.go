package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tacit-auth/tacit/core/account"
	"github.com/tacit-auth/tacit/core/scoring"
)

const timeLayout = "2006-01-02 15:04:05"

func when(t time.Time) string { return t.Local().Format(timeLayout) }

func listed[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return cmp.Or(strings.Join(words, ", "), "-")
}

type done struct {
	User   string `json:"user"`
	Result string `json:"result"`
}

func (d done) print(w io.Writer) { fmt.Fprintf(w, "%s: %s\n", d.User, d.Result) }

type invitation struct {
	User    string    `json:"user"`
	Link    string    `json:"link"`
	Expires time.Time `json:"expires"`
}

func (i invitation) print(w io.Writer) {
	fmt.Fprintf(w, "Give this to %s alone. It works once, until %s.\n%s\n", i.User, when(i.Expires), i.Link)
}

type userList []account.Summary

func (l userList) print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "NAME\tSTATUS\tBROWSERS\tTRIES LEFT\tGROUPS\tUNIX ACCOUNTS")
	for _, u := range l {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\t%s\n", u.Name, u.Status, len(u.Sources), u.TriesLeft, listed(u.Groups), listed(u.Unix))
	}
}

type userDetails account.Summary

func (u userDetails) print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer table.Flush()
	consent, factors := "not given", "none"
	if u.Consent != "" {
		consent = fmt.Sprintf("to text %s, on %s", u.Consent, when(u.ConsentedAt))
	}
	if u.Factors.Any() {
		factors = fmt.Sprintf("TOTP, and %d recovery codes", u.Factors.RecoveryCodes)
	}
	fmt.Fprintf(table, "Name\t%s\nSubject\t%s\nStatus\t%s\nGroups\t%s\nUnix accounts\t%s\nConsent\t%s\nFactors\t%s\nTries left\t%d of %d\n",
		u.Name, u.ID, u.Status, listed(u.Groups), listed(u.Unix), consent, factors, u.TriesLeft, scoring.Tries)
	for _, s := range u.Sources {
		fmt.Fprintf(table, "Source\t%s: %s, paired on %s, tries spent: %d\n", s.ID, s.CaptureKind, when(s.PairedAt), s.TriesSpent)
		for _, p := range s.Profiles {
			state := "complete"
			if !p.Complete {
				state = "unfinished"
			} else if !p.LearntAt.IsZero() {
				state = "last learnt on " + when(p.LearntAt)
			}
			fmt.Fprintf(table, "  Profile\t%s: %s, %s, evidence: %g\n", p.ID, p.Plugin, state, p.Evidence)
		}
	}
}
