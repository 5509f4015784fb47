package evaluation

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot/plotter"

	"github.com/tacit-auth/tacit/core/lock"
)

// Locks is how a group fares when its recordings are streamed through the lock rule.
type Locks struct {
	ActiveHours float64 `json:"active_hours"`
	// PerDay is the number of alarms in eight active hours.
	PerDay Estimate `json:"alarms_in_8_hours"`
	// Caught is the share of recordings with an alarm, and TimeToLock their active time before the first.
	Caught     Share  `json:"caught"`
	TimeToLock *Times `json:"time_to_lock"`
	// Trusted is the share of active time in which sudo would need no code.
	Trusted Estimate `json:"trusted"`
}

func (b bootstrap) locks(trials []Trial) *Locks {
	sum := func(of func(*Watched) float64) []float64 {
		sums := make([]float64, len(b.subjects))
		for _, trial := range trials {
			sums[b.subjects[trial.Profile]] += of(trial.Watched)
		}
		return sums
	}
	days := sum(func(w *Watched) float64 { return w.Active.Hours() / lock.WorkingDay.Hours() })
	perDay := func(of func(*Watched) float64) Estimate {
		if floats.Sum(days) == 0 {
			return Estimate{}
		}
		sums := sum(of)
		return b.estimate(func(w []float64) float64 { return floats.Dot(w, sums) / floats.Dot(w, days) })
	}
	var seconds []float64
	for _, trial := range trials {
		if trial.Watched.Alarms > 0 {
			seconds = append(seconds, trial.Watched.ToFirstAlarm.Seconds())
		}
	}
	alarms := func(w *Watched) float64 { return float64(w.Alarms) }
	rate := perDay(alarms)
	if floats.Sum(days) > 0 { // Resampling cannot show what never happened, so Poisson's bound holds too.
		rate.widen(rate.Value, distuv.Gamma{Alpha: floats.Sum(sum(alarms)) + 1, Beta: floats.Sum(days)}.Quantile(1-tail))
	}
	return &Locks{
		ActiveHours: floats.Sum(days) * lock.WorkingDay.Hours(), TimeToLock: spread(seconds),
		PerDay:  rate,
		Caught:  b.share(trials, func(t Trial) bool { return t.Watched.Alarms > 0 }),
		Trusted: perDay(func(w *Watched) float64 { return w.Trusted.Hours() / lock.WorkingDay.Hours() }),
	}
}

func lockRows(row func(string, func(*Group) any) []string) [][]string {
	return [][]string{
		row("active hours", func(g *Group) any { return fmt.Sprintf("%.1f", g.Locks.ActiveHours) }),
		row("alarms in 8 active hours", func(g *Group) any { return g.Locks.PerDay.Decimal() }),
		row("recordings with an alarm", func(g *Group) any { return g.Locks.Caught }),
		row("active time to the first", func(g *Group) any { return g.Locks.TimeToLock.text("no alarm") }),
		row("time needing no code", func(g *Group) any { return g.Locks.Trusted.Percent() }),
	}
}

// LockPlot draws, for a range of thresholds, the impostors caught within a time
// against the owners' false locks. It returns nil for a run without both.
func (r *Result) LockPlot() ([]byte, error) {
	const mostFalseLocks = 10
	of := func(label Label) []Trial {
		return filter(r.Trials, func(t Trial) bool { return t.Label == label && t.Watched != nil && t.Watched.Active > 0 })
	}
	owners, impostors := of(Genuine), of(Impostor)
	if owners == nil || impostors == nil {
		return nil, nil
	}
	point := func(rule lock.Rule, seconds float64) (at plotter.XY) {
		days := 0.0
		for _, trial := range owners {
			at.X, days = at.X+float64(trial.Watched.Under(rule).Alarms), days+trial.Watched.Active.Hours()/lock.WorkingDay.Hours()
		}
		for _, trial := range impostors {
			if w := trial.Watched.Under(rule); w.Alarms > 0 && w.ToFirstAlarm.Seconds() <= seconds {
				at.Y += 100 / float64(len(impostors))
			}
		}
		at.X /= days
		return at
	}
	p := newPlot("Owners' false locks in 8 active hours", "Impostors caught (%)")
	p.Legend.Top, p.Legend.YOffs = false, 6
	for i, seconds := range []float64{math.Inf(1), 120, 60} {
		var points plotter.XYs
		for threshold := 20.0; threshold > 0.1; threshold *= 0.94 {
			points = append(points, point(lock.Rule{Alarm: threshold}, seconds))
		}
		l := line(slices.Compact(points), palette[i], 1.8, nil)
		p.Add(l)
		p.Legend.Add([]string{"before their recording ends", "within 2 active minutes", "within 1 active minute"}[i], l)
	}
	byDefault := point(DefaultRule(), 0).X
	p.Add(line(plotter.XYs{{X: byDefault}, {X: byDefault, Y: 100}}, ink, 0.8, dashed))
	p.X.Min, p.X.Max, p.X.Tick.Marker = -0.2, mostFalseLocks, ticks(0, mostFalseLocks, 1)
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, 100, ticks(0, 100, 20)
	return svg(p, "Impostors caught against false locks")
}
