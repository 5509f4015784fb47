// Package lock judges free use of a pointer, which has no end: when to raise an
// alarm, and when to trust. Desktops, browsing and evaluations all use it.
package lock

import (
	"math"
	"time"
)

// WorkingDay is the active time that false alarms are counted over.
const WorkingDay = 8 * time.Hour

// windowsADay is about how many windows a plugin finishes in a working day: one a minute.
const windowsADay = 480

// Rule is Page's cumulative-sum test on the windows' ratios.
type Rule struct {
	// Threshold is the doubt that raises an alarm.
	Threshold float64
}

// For returns the rule for so many false alarms in a working day. With calibrated,
// independent windows, the owner goes at least e^Threshold of them between alarms.
func For(falseAlarms float64) Rule { return Rule{Threshold: math.Log(windowsADay / falseAlarms)} }

// Weigh adds one window's ratio to the doubt, which starts afresh after an alarm.
// Doubt never falls below zero, so hours of the owner's work buy an intruder no time.
func (r Rule) Weigh(doubt, ratio float64) (after float64, alarm bool) {
	if after = max(doubt-ratio, 0); after >= r.Threshold {
		return 0, true
	}
	return after, false
}
