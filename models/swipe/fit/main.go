// Command fit does the steps before and after the training of a swipe model.
// models/swipe/train.sh calls the first two. The third prints a protocol for
// tacit eval, with that many swipes in a trial.
//
//	fit prepare CONFIG WORK DATA...
//	fit calibrate RUNTIME WORK OUT DATA...
//	fit protocol SWIPES DATA
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

func main() {
	err := errors.New("expected prepare CONFIG WORK DATA..., calibrate RUNTIME WORK OUT DATA... or protocol SWIPES DATA\nhint: models/swipe/train.sh runs every step")
	flag.Parse()
	switch args := flag.Args(); {
	case len(args) > 3 && args[0] == "prepare":
		err = prepare(args[1], args[2], args[3:])
	case len(args) > 4 && args[0] == "calibrate":
		err = calibrate(args[1], args[2], args[3], args[4:], strings.Fields(os.Getenv("TACIT_SWIPE_BACKENDS")))
	case len(args) == 3 && args[0] == "protocol":
		err = protocol(os.Stdout, args[1], args[2])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}
