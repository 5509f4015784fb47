package evaluation

import "fmt"

// Gain is by how much the EER of after is below that of before. They are the same
// trials, scored in two ways, so each resample of the subjects serves both.
func Gain(before, after []Trial) Estimate {
	var labelled []Trial
	for _, trial := range before {
		if trial.Label != "" {
			labelled = append(labelled, trial)
		}
	}
	b := newBootstrap(labelled)
	var rankings [2][]ranked
	for i, trials := range [][]Trial{before, after} {
		for _, trial := range trials {
			if trial.Label != "" {
				rankings[i] = append(rankings[i], rank(trial.Ratio, b.subjects[trial.Profile], trial.Label == Genuine))
			}
		}
		sortRanking(rankings[i])
	}
	return b.estimate(func(weights []float64) float64 {
		return eer(curve(rankings[0], weights)) - eer(curve(rankings[1], weights))
	})
}

// Points formats a difference of rates, such as "+1.2 points (-0.4 to +3.1)".
func (e Estimate) Points() string {
	text := fmt.Sprintf("%+.1f points", 100*e.Value)
	if e.Interval != nil {
		text += fmt.Sprintf(" (%+.1f to %+.1f)", 100*e.Interval.Low, 100*e.Interval.High)
	}
	return text
}
