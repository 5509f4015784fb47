package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/config"
)

// durationValue is written as in tacit.toml, so it takes days too.
type durationValue time.Duration

func durationFlag(cmd *cobra.Command, to *time.Duration, name string, value time.Duration, usage string) {
	*to = value
	cmd.Flags().Var((*durationValue)(to), name, usage)
}

func (d *durationValue) Set(text string) error {
	parsed, err := config.ParseDuration(text)
	*d = durationValue(parsed)
	return err
}

// String gives zero in the form that the help leaves out as a default.
func (d *durationValue) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*durationValue) Type() string { return "duration" }
