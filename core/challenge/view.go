package challenge

import (
	"errors"
	"slices"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Screen is what the page shows.
type Screen string

// The screens.
const (
	Identify Screen = "identify"
	Ready    Screen = "ready"
	Task     Screen = "task"
	Code     Screen = "code"
	Passed   Screen = "passed"
	Refused  Screen = "refused"
)

// View is all that the page may know. It never holds a score.
type View struct {
	Screen  Screen        `json:"screen"`
	Nonce   string        `json:"nonce"`
	Purpose Purpose       `json:"purpose"`
	Request audit.Request `json:"request"`
	User    string        `json:"user,omitempty"`
	// Users are those whom the browser may continue as, by name and as they are shown.
	Users map[string]string `json:"users,omitempty"`
	// Pairs says that a name and a code pair the browser.
	Pairs bool `json:"pairs,omitempty"`
	// Offers are the factors that the screen takes.
	Offers         Fallbacks `json:"offers"`
	PasskeyOptions any       `json:"passkeyOptions,omitempty"`
	Why            Why       `json:"why,omitempty"`
	Problem        string    `json:"problem,omitempty"`
	// Retry says that another try is on offer.
	Retry bool            `json:"retry,omitempty"`
	Kind  sdk.CaptureKind `json:"kind"`
	task.Outline
	Task *task.Shown `json:"task,omitempty"`
	// Phone says that a phone can take over, and PhonePath where.
	Phone     bool   `json:"phone,omitempty"`
	PhonePath string `json:"-"`
	Approval  string `json:"approval,omitempty"`
	Return    string `json:"return,omitempty"`
	// Next is the path of a page that is now open to this browser.
	Next string `json:"next,omitempty"`
}

func (v *visit) screen() Screen {
	switch {
	case v.Refused:
		return Refused
	case v.Proof != nil:
		return Passed
	case v.user.ID == "":
		return Identify
	case v.Try.running():
		return Task
	case v.Why != "":
		return Code
	default:
		return Ready
	}
}

// expect refuses a call from another browser, or for another screen.
func (v *visit) expect(caller pairing.Caller, screens ...Screen) error {
	if v.Device != caller.Device {
		return errOtherBrowser
	}
	if !slices.Contains(screens, v.screen()) {
		return refusal.OutOfTurn
	}
	return nil
}

func (v *visit) view() (View, error) {
	view := View{
		Screen: v.screen(), Nonce: v.ticket.Nonce, Purpose: v.Purpose, Request: v.Request, User: v.user.Display(), Next: v.Next,
		Why: v.Why, Problem: v.problem, Approval: factor.Display(v.Approval), Return: v.Return,
		Kind: v.Kind, Phone: v.offersPhone(),
	}
	if view.Screen == Identify {
		users, err := v.pairedUsers()
		view.Users, view.Pairs = map[string]string{}, v.pairsByName()
		for _, user := range users {
			view.Users[user.Name] = user.Display()
		}
		view.Offers = Fallbacks{Passkey: v.identifiesByPasskey(), Upstream: v.First == FirstUpstream}
		return view, err
	}
	var err error
	if view.Offers, err = v.FallbacksFor(v.tx, v.user.ID, v.Demand); err != nil {
		return view, err
	}
	if source, err := v.source(); err == nil {
		plugins, err := v.enrolled(source)
		if err != nil {
			return view, err
		}
		view.Outline = task.Outlined(plugins)
	} else if !errors.Is(err, store.ErrNotFound) {
		return view, err
	}
	if view.Screen == Code && v.Why == Unsure {
		why, err := v.obstacle()
		view.Retry = why == ""
		return view, err
	}
	return view, nil
}
