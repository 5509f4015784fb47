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
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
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

// prepare resamples the swipes of the data sets into WORK/swipes.f32.
func prepare(configFile, work string, dataSets []string) error {
	document, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	var config struct {
		Length   int
		Channels []string
	}
	if err := toml.Unmarshal(document, &config); err != nil {
		return fmt.Errorf("%s: %w", configFile, err)
	}
	if config.Length < 2 {
		return fmt.Errorf("%s: length must be 2 or more", configFile)
	}
	motion := slices.Contains(config.Channels, "accelerometer") || slices.Contains(config.Channels, "gyroscope")
	sittings, err := readSittings(dataSets, motion)
	if err != nil {
		return err
	}
	return writeSwipes(filepath.Join(work, "swipes.f32"), sittings, config.Length)
}
