package mouse_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"syscall"
	"testing"
	"time"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// measure runs the benchmark's loop, and returns the processor's seconds for each
// round. They cover all threads, and other work on the machine barely moves them.
func measure(b *testing.B, round func()) float64 {
	used := func() float64 {
		var usage syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	before := used()
	for b.Loop() {
		round()
	}
	seconds := (used() - before) / float64(b.N)
	b.ReportMetric(1000*seconds, "cpu-ms/op")
	return seconds
}

// BenchmarkScore takes events through cutting, features, guards and scoring.
func BenchmarkScore(b *testing.B) {
	for _, method := range methods {
		b.Run(method, func(b *testing.B) {
			p, all := start(b, method), people(b, 24)
			var recording events
			for _, r := range all {
				recording = append(recording, r.long...)
			}
			template, curves := p.recorded(all[0]).Template, len(curve.All(recording))
			b.ReportMetric(float64(curves)/measure(b, func() { p.score(template, nil, recording) }), "curves/cpu-s")
		})
	}
}

// BenchmarkLook is one step of a live challenge: a click, with the template and the state.
func BenchmarkLook(b *testing.B) {
	p := start(b, "default")
	answer, task := clicks(0, 1, 12)
	last := slices.IndexFunc(answer, func(e sdk.MouseEvent) bool { return e.T > answer[len(answer)-1].T-1000 })
	request := sdk.ScoreRequest{Template: p.generated(0).Template, Task: task, Events: sdk.Events{Mouse: answer[:last]}}
	before, err := p.Score(b.Context(), request)
	check(b, err)
	request.State, request.Events.Mouse = before.State, answer[last:]
	measure(b, func() {
		_, err := p.Score(b.Context(), request)
		check(b, err)
	})
}

// BenchmarkFreeUse is five seconds of a desktop, against another person's template each time.
func BenchmarkFreeUse(b *testing.B) {
	p := start(b, "default")
	var requests []sdk.ScoreRequest
	for _, r := range people(b, 16) {
		request := sdk.ScoreRequest{Template: p.recorded(r).Template, SkipRatio: true}
		for rest := r.short; len(rest) > 0; {
			n := sort.Search(len(rest), func(i int) bool { return rest[i].T >= rest[0].T+5000 })
			request.Events.Mouse, rest = rest[:n], rest[n:]
			score, err := p.Score(b.Context(), request)
			check(b, err)
			requests, request.State = append(requests, request), score.State
		}
	}
	measure(b, func() {
		_, err := p.Score(b.Context(), requests[rand.N(len(requests))])
		check(b, err)
	})
	b.ReportMetric(float64(len(requests[0].Template)), "template-bytes")
}

func BenchmarkEnrolFromThreeMinutes(b *testing.B) {
	p, r := start(b, "default"), people(b, 1)[0]
	measure(b, func() { p.enrol(r.long) })
}

// BenchmarkEnrolFromTenHours has more curves than ten hours of work would: it is
// 200 recordings of clicking without a rest.
func BenchmarkEnrolFromTenHours(b *testing.B) {
	p, all := start(b, "default"), people(b, 72)
	var recordings []events
	for i := range 200 {
		recordings = append(recordings, all[i%len(all)].long)
	}
	measure(b, func() { p.enrol(recordings...) })
}

// BenchmarkGrowth shows a cost for each event that does not rise with their number.
func BenchmarkGrowth(b *testing.B) {
	clicking, _ := clicks(0, 1, 40_000)
	for _, method := range methods {
		p := start(b, method)
		for _, input := range []struct {
			name string
			all  events
		}{{"clicking", clicking}, {"one endless curve", endless(1_000_000)}} {
			for _, n := range []int{10_000, 100_000, 1_000_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", method, input.name, n), func(b *testing.B) {
					template := p.generated(0).Template
					b.ReportMetric(1e9*measure(b, func() { p.score(template, nil, input.all[:n]) })/float64(n), "cpu-ns/event")
				})
			}
		}
	}
}
