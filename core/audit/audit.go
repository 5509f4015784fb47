// Package audit defines the record that every decision and change leaves.
package audit

import (
	"time"

	"github.com/tacit-auth/tacit/core/fusion"
)

// Event says what happened.
type Event string

// What becomes of a request.
const (
	Asked     Event = "asked"     // policy wants a challenge
	TaskShown Event = "task"      // a try was charged
	Judged    Event = "behaviour" // behaviour had an outcome
	Passed    Event = "code-passed"
	Failed    Event = "code-failed"
	Granted   Event = "granted"
	Denied    Event = "denied"
	Ignored   Event = "ignored" // policy asks nothing
)

// What becomes of a user.
const (
	Invited     Event = "invited"
	Changed     Event = "changed"
	Consented   Event = "consented"
	FactorAdded Event = "factor-added"
	Paired      Event = "paired"
	Unpaired    Event = "unpaired"
	Enrolled    Event = "enrolled"
	Learnt      Event = "learnt"
	Undone      Event = "undone"
	Rebuilt     Event = "rebuilt"
	Suspended   Event = "suspended"
	Resumed     Event = "resumed"
	Reset       Event = "reset"
	Deleted     Event = "deleted"
)

// Request says what is being asked for. A PAM request has a service, and an
// OpenID Connect request has a client.
type Request struct {
	// ID ties together the records of one request.
	ID      string `json:"id"`
	Service string `json:"service,omitempty"`
	Host    string `json:"host,omitempty"`
	// Account is the Unix account, and CallerUID the real uid that asked for it.
	Account   string  `json:"account,omitempty"`
	CallerUID *uint32 `json:"caller_uid,omitempty"`
	Client    string  `json:"client,omitempty"`
	// Origin is where the request came from: a remote address or a terminal.
	Origin string `json:"origin,omitempty"`
}

// Record is one line of the audit log. It never holds evidence or a secret.
type Record struct {
	Time    time.Time `json:"time"`
	Event   Event     `json:"event"`
	User    string    `json:"user,omitempty"`
	Source  string    `json:"source,omitempty"`
	Request Request   `json:"request,omitzero"`
	// Policy names the rule that applied.
	Policy    string        `json:"policy,omitempty"`
	Behaviour *fusion.Fused `json:"behaviour,omitempty"`
	Reason    string        `json:"reason"`
}
