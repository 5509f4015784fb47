package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// evalProgress is a bar on a terminal, and a line now and then in a log.
type evalProgress struct {
	out      io.Writer
	terminal bool
	nextLine time.Time
	bar      *progressbar.ProgressBar
}

func newEvalProgress(out io.Writer) *evalProgress {
	file, ok := out.(*os.File)
	return &evalProgress{out: out, terminal: ok && term.IsTerminal(int(file.Fd())), nextLine: time.Now().Add(2 * time.Second)}
}

func (p *evalProgress) step(stage string, done, total int) {
	if !p.terminal {
		if time.Now().After(p.nextLine) {
			fmt.Fprintf(p.out, "%s: %d of %d\n", stage, done, total)
			p.nextLine = time.Now().Add(10 * time.Second)
		}
		return
	}
	if done == 0 {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(stage), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

func (p *evalProgress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
