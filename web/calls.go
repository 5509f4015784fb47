package web

import (
	"net/http"

	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// The bodies of calls.
type (
	nothing struct{}
	opening struct {
		Kind sdk.CaptureKind `json:"kind"`
	}
	consent struct {
		Agreed bool `json:"agreed"`
	}
	typed struct {
		Name  string `json:"name"`
		Code  string `json:"code"`
		Teach bool   `json:"teach"`
	}
)

// enrolmentView and challengeView add a QR code, as a PNG, to the engine's views.
type (
	enrolmentView struct {
		enrolment.View
		QR []byte `json:"qr,omitempty"`
	}
	challengeView struct {
		challenge.View
		QR   []byte `json:"qr"`
		Link string `json:"link"`
	}
)

func enrolmentCall[In any](s *Site, act func(call, In) (enrolment.View, error)) http.Handler {
	return signed(s, func(c call, in In) (view enrolmentView, err error) {
		if view.View, err = act(c, in); err == nil && view.TOTPURL != "" {
			view.QR, err = qrCode(view.TOTPURL)
		}
		return view, err
	})
}

func (s *Site) registerEnrolmentCalls(mux *http.ServeMux) {
	e := s.Enrolments
	for action, handler := range map[string]http.Handler{
		"open": enrolmentCall(s, func(c call, in opening) (enrolment.View, error) { return e.Open(c.ctx, c.token, c.caller, in.Kind) }),
		"consent": enrolmentCall(s, func(c call, in consent) (enrolment.View, error) {
			return e.Consent(c.ctx, c.token, c.caller, in.Agreed)
		}),
		"code":        enrolmentCall(s, func(c call, in typed) (enrolment.View, error) { return e.Confirm(c.ctx, c.token, c.caller, in.Code) }),
		"acknowledge": enrolmentCall(s, func(c call, _ nothing) (enrolment.View, error) { return e.Acknowledge(c.ctx, c.token, c.caller) }),
		"start":       enrolmentCall(s, func(c call, in task.Area) (enrolment.View, error) { return e.Start(c.ctx, c.token, c.caller, in) }),
		"evidence": enrolmentCall(s, func(c call, in evidence) (enrolment.View, error) {
			return e.Submit(c.ctx, c.token, c.caller, sdk.Events(in))
		}),
	} {
		mux.Handle("POST "+enrolment.Path("{token}")+"/"+action, handler)
	}
}

func (s *Site) registerChallengeCalls(mux *http.ServeMux) {
	h := s.Challenges
	for action, handler := range map[string]http.Handler{
		"open":   signed(s, func(c call, in opening) (challenge.View, error) { return h.Open(c.ctx, c.token, c.caller, in.Kind) }),
		"choose": signed(s, func(c call, in typed) (challenge.View, error) { return h.Choose(c.ctx, c.token, c.caller, in.Name) }),
		"pair": signed(s, func(c call, in typed) (challenge.View, error) {
			return h.Pair(c.ctx, c.token, c.caller, in.Name, in.Code)
		}),
		"start": signed(s, func(c call, in task.Area) (challenge.View, error) { return h.Start(c.ctx, c.token, c.caller, in) }),
		"evidence": signed(s, func(c call, in evidence) (challenge.View, error) {
			return h.Submit(c.ctx, c.token, c.caller, sdk.Events(in))
		}),
		"finish": signed(s, func(c call, _ nothing) (challenge.View, error) { return h.Finish(c.ctx, c.token, c.caller) }),
		"code": signed(s, func(c call, in typed) (challenge.View, error) {
			return h.UseCode(c.ctx, c.token, c.caller, in.Code, in.Teach)
		}),
		"refuse": signed(s, func(c call, _ nothing) (challenge.View, error) { return h.Refuse(c.ctx, c.token, c.caller) }),
		"poll":   signed(s, func(c call, _ nothing) (challenge.View, error) { return h.Poll(c.ctx, c.token, c.caller) }),
		"phone":  signed(s, s.handOver),
	} {
		mux.Handle("POST "+challenge.Path("{token}")+"/"+action, handler)
	}
}

func (s *Site) handOver(c call, _ nothing) (view challengeView, err error) {
	if view.View, err = s.Challenges.HandOver(c.ctx, c.token, c.caller); err != nil {
		return view, err
	}
	view.Link = s.Issuer + view.PhonePath
	view.QR, err = qrCode(view.Link)
	return view, err
}
