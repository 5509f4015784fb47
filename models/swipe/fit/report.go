package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/plugins/swipe/matcher"
)

// report prints the figures by which models are chosen: those of full enrolments
// of people whom the networks never saw. The curves were fitted to the same
// people, so measure the model that is chosen with tacit eval, on others.
func report(out io.Writer, scale *matcher.Scale, trials []trial, dataSets []string) {
	fmt.Fprintln(out, "EER at 1, 10, 30 swipes  owners matched by 10, 20, 30  mismatched  impostors matched  foreign")
	row := func(name string, keep func(*trial) bool) {
		some := only(trials, func(t *trial) bool { return t.full && keep(t) })
		if people(some) == 0 {
			return
		}
		share := func(genuine bool, of func(*trial) bool) float64 {
			group := only(some, func(t *trial) bool { return t.genuine == genuine })
			return 100 * float64(len(only(group, of))) / float64(len(group))
		}
		reaches := func(swipes, sign, threshold float64) func(*trial) bool {
			return func(t *trial) bool {
				return slices.ContainsFunc(t.tallies, func(tally matcher.Tally) bool {
					return tally.Swipes <= swipes && sign*scale.Ratio(t.standing, &tally) >= sign*threshold
				})
			}
		}
		matched := func(swipes float64) func(*trial) bool { return reaches(swipes, 1, fusion.Default.MatchAt()) }
		fmt.Fprintf(out, "%8.1f%% %5.1f%% %5.1f%% %17.0f%% %4.0f%% %4.0f%% %10.1f%% %17.2f%% %7.0f%%  %s\n",
			equalErrorRate(some, scale, 1), equalErrorRate(some, scale, 10), equalErrorRate(some, scale, 30),
			share(true, matched(10)), share(true, matched(20)), share(true, matched(30)),
			share(true, reaches(30, -1, fusion.Default.MismatchAt())), share(false, matched(30)),
			share(true, func(t *trial) bool { return scale.Foreignness(t.standing) > 0.5 }), name)
	}
	for i, name := range dataSets {
		row(name, func(t *trial) bool { return t.dataSet == i && t.device == recorded && !t.mixed })
		row("  with directions mixed", func(t *trial) bool { return t.dataSet == i && t.device == recorded && t.mixed })
	}
	for i, d := range devices {
		if i != recorded && d.crowding == 0 {
			row(fmt.Sprintf("simulated device %d", i), func(t *trial) bool { return t.device == i })
		}
	}
}

// equalErrorRate is in per cent, and not a number without both kinds of trial.
func equalErrorRate(trials []trial, scale *matcher.Scale, swipes float64) float64 {
	var ratios []float64
	var genuine []bool
	for _, t := range trials {
		if i := slices.Index(looks, swipes); i < len(t.tallies) {
			ratios, genuine = append(ratios, scale.Ratio(t.standing, &t.tallies[i])), append(genuine, t.genuine)
		}
	}
	if !slices.Contains(genuine, true) || !slices.Contains(genuine, false) {
		return math.NaN()
	}
	stat.SortWeightedLabeled(ratios, genuine, nil)
	accepted, falselyAccepted, _ := stat.ROC(nil, ratios, genuine, nil)
	rate := 1.0
	for i := range accepted {
		rate = min(rate, max(1-accepted[i], falselyAccepted[i]))
	}
	return 100 * rate
}
