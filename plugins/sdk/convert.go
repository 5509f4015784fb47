package sdk

import (
	"slices"

	pb "github.com/tacit-auth/tacit/plugins/sdk/proto/tacit/plugin/v1"
)

func convert[A, B any](from []A, one func(A) B) []B {
	if len(from) == 0 {
		return nil
	}
	to := make([]B, len(from))
	for i, a := range from {
		to[i] = one(a)
	}
	return to
}

func retype[B, A ~string](from []A) []B {
	return convert(from, func(a A) B { return B(a) })
}

func (e Events) proto() *pb.Events {
	return &pb.Events{
		Mouse: convert(e.Mouse, func(m MouseEvent) *pb.MouseEvent {
			return &pb.MouseEvent{TMs: m.T, Action: pb.Action(m.Action), X: m.X, Y: m.Y, Button: pb.Button(m.Button)}
		}),
		Touch: convert(e.Touch, func(t TouchEvent) *pb.TouchEvent {
			return &pb.TouchEvent{
				TMs: t.T, Action: pb.Action(t.Action), X: t.X, Y: t.Y,
				Pressure: t.Pressure, Area: t.Area, Width: t.Width, Height: t.Height,
			}
		}),
		Key: convert(e.Key, func(k KeyEvent) *pb.KeyEvent {
			return &pb.KeyEvent{TMs: k.T, Action: pb.Action(k.Action), Key: k.Key}
		}),
		Motion: convert(e.Motion, func(m MotionEvent) *pb.MotionEvent {
			return &pb.MotionEvent{TMs: m.T, Sensor: pb.Sensor(m.Sensor), X: m.X, Y: m.Y, Z: m.Z}
		}),
		Opaque: convert(e.Opaque, func(o OpaqueEvent) *pb.OpaqueEvent {
			return &pb.OpaqueEvent{TMs: o.T, Source: string(o.Source), Data: o.Data}
		}),
	}
}

func eventsFrom(p *pb.Events) Events {
	return Events{
		Mouse: convert(p.GetMouse(), func(m *pb.MouseEvent) MouseEvent {
			return MouseEvent{T: m.TMs, Action: Action(m.Action), X: m.X, Y: m.Y, Button: Button(m.Button)}
		}),
		Touch: convert(p.GetTouch(), func(t *pb.TouchEvent) TouchEvent {
			return TouchEvent{
				T: t.TMs, Action: Action(t.Action), X: t.X, Y: t.Y,
				Pressure: t.Pressure, Area: t.Area, Width: t.Width, Height: t.Height,
			}
		}),
		Key: convert(p.GetKey(), func(k *pb.KeyEvent) KeyEvent {
			return KeyEvent{T: k.TMs, Action: Action(k.Action), Key: k.Key}
		}),
		Motion: convert(p.GetMotion(), func(m *pb.MotionEvent) MotionEvent {
			return MotionEvent{T: m.TMs, Sensor: Sensor(m.Sensor), X: m.X, Y: m.Y, Z: m.Z}
		}),
		Opaque: convert(p.GetOpaque(), func(o *pb.OpaqueEvent) OpaqueEvent {
			return OpaqueEvent{T: o.TMs, Source: Source(o.Source), Data: o.Data}
		}),
	}
}

// pieces cuts e into parts of at most n events, one source at a time. There is
// always a first part, even for no events.
func (e Events) pieces(n int) []Events {
	var parts []Events
	for c := range slices.Chunk(e.Mouse, n) {
		parts = append(parts, Events{Mouse: c})
	}
	for c := range slices.Chunk(e.Touch, n) {
		parts = append(parts, Events{Touch: c})
	}
	for c := range slices.Chunk(e.Key, n) {
		parts = append(parts, Events{Key: c})
	}
	for c := range slices.Chunk(e.Motion, n) {
		parts = append(parts, Events{Motion: c})
	}
	from, size := 0, 0
	for i, o := range e.Opaque { // these can be large, so their bytes count too
		if size += len(o.Data); size >= maxMessageBytes/8 || i+1 == min(from+n, len(e.Opaque)) {
			parts = append(parts, Events{Opaque: e.Opaque[from : i+1]})
			from, size = i+1, 0
		}
	}
	if parts == nil {
		return []Events{{}}
	}
	return parts
}

func (d Description) proto() *pb.DescribeResponse {
	return &pb.DescribeResponse{
		Name: d.Name, Version: d.Version, ModelVersion: d.ModelVersion,
		Sources: retype[string](d.Sources), CaptureKinds: retype[string](d.CaptureKinds),
		EnrolEvidence: d.EnrolEvidence, JudgeEvidence: d.JudgeEvidence, Task: d.Task,
		ReplayHits: d.ReplayHits, ReplayShare: d.ReplayShare, Raw: d.Raw,
		Page: &pb.Page{Title: d.Page.Title, Html: d.Page.HTML}, Examples: Events{Opaque: d.Examples}.proto().Opaque,
	}
}

func descriptionFrom(p *pb.DescribeResponse) Description {
	return Description{
		Name: p.Name, Version: p.Version, ModelVersion: p.ModelVersion,
		Sources: retype[Source](p.Sources), CaptureKinds: retype[CaptureKind](p.CaptureKinds),
		EnrolEvidence: p.EnrolEvidence, JudgeEvidence: p.JudgeEvidence, Task: p.Task,
		ReplayHits: p.ReplayHits, ReplayShare: p.ReplayShare, Raw: p.Raw,
		Page: Page{Title: p.Page.GetTitle(), HTML: p.Page.GetHtml()}, Examples: eventsFrom(&pb.Events{Opaque: p.Examples}).Opaque,
	}
}

func (r ScoreRequest) proto() *pb.ScoreRequest {
	p := &pb.ScoreRequest{
		Template: r.Template, State: r.State, CaptureKind: string(r.CaptureKind),
		Events: r.Events.proto(), Last: r.Last, SkipRatio: r.SkipRatio,
	}
	if r.Task != nil {
		p.Task = &pb.Task{Seed: r.Task.Seed, Targets: convert(r.Task.Targets, func(t Target) *pb.Target {
			return &pb.Target{X: t.X, Y: t.Y, Radius: t.Radius}
		})}
		p.Task.Swipes = convert(r.Task.Swipes, func(d Direction) pb.Direction { return pb.Direction(d) })
	}
	return p
}

func scoreRequestFrom(p *pb.ScoreRequest) ScoreRequest {
	r := ScoreRequest{
		Template: p.Template, State: p.State, CaptureKind: CaptureKind(p.CaptureKind),
		Events: eventsFrom(p.Events), Last: p.Last, SkipRatio: p.SkipRatio,
	}
	if p.Task != nil {
		r.Task = &Task{Seed: p.Task.Seed, Targets: convert(p.Task.Targets, func(t *pb.Target) Target {
			return Target{X: t.X, Y: t.Y, Radius: t.Radius}
		})}
		r.Task.Swipes = convert(p.Task.Swipes, func(d pb.Direction) Direction { return Direction(d) })
	}
	return r
}

func (s Score) proto() *pb.ScoreResponse {
	return &pb.ScoreResponse{
		Ratio: s.Ratio, Evidence: s.Evidence, Fingerprints: s.Fingerprints,
		Reasons: s.Reasons, State: s.State, Invalid: s.Invalid,
		Windows: convert(s.Windows, func(w Window) *pb.Window { return &pb.Window{EndMs: w.EndMs, Ratio: w.Ratio} }),
	}
}

func scoreFrom(p *pb.ScoreResponse) Score {
	return Score{
		Ratio: p.Ratio, Evidence: p.Evidence, Fingerprints: p.Fingerprints,
		Reasons: p.Reasons, State: p.State, Invalid: p.Invalid,
		Windows: convert(p.Windows, func(w *pb.Window) Window { return Window{EndMs: w.EndMs, Ratio: w.Ratio} }),
	}
}
