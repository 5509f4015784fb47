package mouse_test

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacit-auth/tacit/plugins/internal/blob"
	"github.com/tacit-auth/tacit/plugins/mouse/mousetest"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// tampered overwrites part of a blob, cuts it short, and mends its checksum, so
// that the fuzzer gets at what lies behind that.
func tampered(label string, packed []byte, at, cut uint32, patch []byte) []byte {
	body := slices.Clone(packed[4:])
	copy(body[int(at)%len(body):], patch)
	return blob.Pack(label, body[:len(body)-int(cut)%len(body)])
}

func FuzzTemplatesAndStatesAreRefusedOrGiveNumbers(f *testing.F) {
	answer, task := clicks(0, 1, 8)
	half := len(answer) / 2
	var plugins []plugin
	var requests []sdk.ScoreRequest
	var versions []string
	for _, method := range methods {
		p := start(f, method)
		request := sdk.ScoreRequest{Template: p.generated(0).Template, Task: task, Events: sdk.Events{Mouse: answer[:half]}}
		before, err := p.Score(f.Context(), request)
		check(f, err)
		request.State, request.Events.Mouse, request.Last = before.State, answer[half:], true
		plugins, requests, versions = append(plugins, p), append(requests, request), append(versions, p.Description().ModelVersion)
	}
	for which := range uint8(4) {
		f.Add(which, uint32(0), uint32(9), []byte{})
		for at := uint32(0); at < 400; at += 7 {
			f.Add(which, at, uint32(0), binary.LittleEndian.AppendUint64(nil, math.MaxUint64))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, at, cut uint32, patch []byte) {
		request, version := requests[which%2], versions[which%2]
		if which&2 == 0 {
			request.Template = tampered(version, request.Template, at, cut, patch)
		} else {
			request.State = tampered("state "+version, request.State, at, cut, patch)
		}
		score, err := plugins[which%2].Score(t.Context(), request)
		if err != nil && !errors.Is(err, sdk.ErrBadInput) || err == nil && !finite(score) {
			t.Errorf("it gave the ratio %v on %v curves, and the error %v", score.Ratio, score.Evidence, err)
		}
	})
}

func finite(s sdk.Score) bool {
	return !math.IsNaN(s.Ratio+s.Evidence) && !math.IsInf(s.Ratio+s.Evidence, 0)
}

// decode makes events of any bytes, four to an event: steps that are mostly small, and an action.
func decode(data []byte) (recording events) {
	var e sdk.MouseEvent
	for b := range slices.Chunk(data[:len(data)/4*4], 4) {
		scale := []float64{1, 1, 1, 8, 8, 1e-3, 1e-300, 1e9}[b[3]>>5]
		e.T, e.X, e.Y = e.T+scale*(float64(b[0])-8), e.X+scale*float64(int8(b[1])), e.Y+scale*float64(int8(b[2]))
		e.Action = []sdk.Action{sdk.Move, sdk.Move, sdk.Move, sdk.Move, sdk.Move, sdk.Down, sdk.Up, sdk.Wheel}[b[3]&7]
		e.Button = sdk.Button(b[3] >> 3 & 3)
		recording = append(recording, e)
	}
	return recording
}

func FuzzAnyEventsGiveNumbers(f *testing.F) {
	plugins := []plugin{start(f, methods[0]), start(f, methods[1])}
	templates := [][]byte{plugins[0].generated(0).Template, plugins[1].generated(0).Template}
	rng := rand.NewChaCha8([32]byte{})
	for range 100 {
		data := make([]byte, 800)
		_, _ = rng.Read(data)
		for i := 3; i < len(data); i += 4 {
			data[i] &= 0x7f | data[0]
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		recording := decode(data)
		for i, p := range plugins {
			p.tb = t
			for _, task := range []*sdk.Task{nil, mousetest.TaskOf(recording)} {
				half := sdk.ScoreRequest{Template: templates[i], Task: task, Events: sdk.Events{Mouse: recording[:len(recording)/2]}}
				score, err := p.Score(t.Context(), half)
				check(t, err)
				half.State, half.Events.Mouse, half.Last = score.State, recording[len(recording)/2:], true
				score, err = p.Score(t.Context(), half)
				if check(t, err); !finite(score) || score.Ratio != p.score(templates[i], task, recording).Ratio {
					t.Errorf("%s gave the ratio %v on %v curves in two pieces, and should give what one does", methods[i], score.Ratio, score.Evidence)
				}
			}
		}
	})
}

func TestEnrolmentsOfNonsenseGiveNumbers(t *testing.T) {
	answer, _ := clicks(0, 1, 10)
	noise := make([]byte, 8000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	line := mousetest.NewScript(mousetest.Straight, 1).Click(sdk.MouseEvent{}, slices.Repeat([]sdk.Target{{X: 400}, {}}, 200))
	for i := 3; i < len(noise); i += 4 {
		noise[i] &= 0x1f
	}
	for _, method := range methods {
		p := start(t, method)
		for name, recording := range map[string]events{"noise": decode(noise), "one line": line, "an endless curve": endless(60_000)} {
			if score := p.score(p.enrol(recording).Template, nil, answer); !finite(score) || score.Ratio > 4 {
				t.Errorf("%s, enrolled from %s, gave someone the ratio %v", method, name, score.Ratio)
			}
		}
	}
}
