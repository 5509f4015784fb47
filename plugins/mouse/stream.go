package mouse

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/tacit-auth/tacit/plugins/mouse/blob"
	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/mouse/feature"
	"github.com/tacit-auth/tacit/plugins/mouse/guard"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	// windowEvidence finishes a window.
	windowEvidence = 30
	// curveWorth is the most that one curve with fingerprints adds to a ratio. It
	// gives the guards time to speak before a match is possible.
	curveWorth = 0.8
)

// stream scores one piece of a stream of events.
type stream struct {
	owner     profile
	task      *sdk.Task
	extractor feature.Extractor
	vector    feature.Vector
	score     sdk.Score

	// The rest is the state.
	cutter curve.Cutter
	course guard.Course
	// earlier is the finished windows together.
	earlier, window stretch
}

// stretch sums up some curves.
type stretch struct {
	counts
	tally []float64
}

type counts struct {
	Evidence, Distinctive float64
}

func (s *stretch) add(more *stretch) {
	s.Evidence += more.Evidence
	s.Distinctive += more.Distinctive
	floats.Add(s.tally, more.tally)
}

func newStream(owner profile, task *sdk.Task) *stream {
	s := &stream{owner: owner, task: task}
	s.earlier, s.window = s.newStretch(), s.newStretch()
	return s
}

func (s *stream) newStretch() stretch { return stretch{tally: make([]float64, s.owner.Width())} }

func (s *stream) parts() []any {
	return []any{&s.cutter.Pointer, &s.course, &s.earlier.counts, s.earlier.tally, &s.window.counts, s.window.tally}
}

func (s *stream) resume(version string, state []byte) error {
	if len(state) == 0 {
		return nil
	}
	r := blob.Open("state "+version, state).Read(s.parts()...)
	s.cutter.Approach = blob.Slice[curve.Point](r, curve.MaxPoints)
	s.cutter.Path = blob.Slice[curve.Point](r, curve.MaxPoints)
	return r.Close()
}

// take weighs the next curve.
func (s *stream) take(c *curve.Curve) {
	outline, distinctive := guard.Trace(c)
	if distinctive {
		s.score.Fingerprints = outline.Fingerprints(s.score.Fingerprints, c)
	}
	if s.task != nil && !s.course.Follow(s.task.Targets, c) || !feature.Usable(c) {
		return
	}
	s.extractor.Measure(c, &s.vector)
	s.owner.add(s.window.tally, c, &s.vector)
	if distinctive {
		s.window.Distinctive++
	}
	if c.Travels() {
		s.window.Evidence++
	}
	if s.window.Evidence == windowEvidence {
		s.score.Windows = append(s.score.Windows, sdk.Window{EndMs: c.End.T + c.Hold, Ratio: s.ratio(&s.window)})
		s.earlier.add(&s.window)
		s.window = s.newStretch()
	}
}

func (s *stream) ratio(of *stretch) float64 {
	if of.Evidence == 0 {
		return 0
	}
	return min(s.owner.Ratio(of.tally), curveWorth*of.Distinctive)
}

// report returns the score of the stream so far.
func (s *stream) report(version string) sdk.Score {
	all := s.newStretch()
	all.add(&s.earlier)
	all.add(&s.window)
	score := s.score
	score.Ratio, score.Evidence, score.Invalid = s.ratio(&all), all.Evidence, s.course.Invalid()
	score.Reasons = []string{fmt.Sprintf("%.0f curves", all.Evidence)}
	score.State = blob.Pack("state "+version, append(s.parts(),
		blob.Count(s.cutter.Approach), s.cutter.Approach, blob.Count(s.cutter.Path), s.cutter.Path)...)
	return score
}
