package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/tacit-auth/tacit/pam/api"
	"github.com/tacit-auth/tacit/pam/wire"
)

var verdicts = map[api.Verdict]wire.Verdict{
	api.Allow:    wire.Allow,
	api.Deny:     wire.Deny,
	api.NoFactor: wire.NoFactor,
	api.Ignore:   wire.Ignore,
}

// errAbandoned means that the person left a prompt unanswered, which is no fault.
var errAbandoned = errors.New("prompt abandoned")

// handle serves the one request that a connection carries.
func (a *agent) handle(ctx context.Context, conn *net.UnixConn, peer unix.Ucred) {
	deadline := time.Now().Add(a.limits.step)
	begin, err := readBegin(conn, deadline)
	if errors.Is(err, io.EOF) {
		return // A probe, such as a second agent's check for this one.
	} else if err != nil {
		a.fail(conn, a.log, err)
		return
	}
	// The kernel reports root for sudo and su, so root is believed about the
	// real uid. Anybody else speaks for themselves alone.
	if peer.Uid != 0 {
		begin.CallerUID = peer.Uid
	}

	log := a.log.With("service", begin.Service, "user", begin.User, "caller_uid", begin.CallerUID)
	verdict, err := a.relay(ctx, conn, peer, begin, deadline)
	if err == nil {
		err = a.end(conn, verdicts[verdict])
	}
	switch {
	case err == nil:
		log.Info("PAM request decided", "verdict", verdict)
	case errors.Is(err, errAbandoned) || ctx.Err() != nil:
		log.Info("PAM request ended without an answer")
	default:
		a.fail(conn, log, err)
	}
}

func readBegin(conn *net.UnixConn, deadline time.Time) (wire.Begin, error) {
	if err := conn.SetReadDeadline(deadline); err != nil {
		return wire.Begin{}, err
	}
	begin, err := wire.ReadBegin(conn)
	if err != nil {
		return wire.Begin{}, fmt.Errorf("reading the module's request: %w", err)
	}
	return begin, nil
}

// relay carries prompts and answers until the server gives a final verdict.
func (a *agent) relay(ctx context.Context, conn net.Conn, peer unix.Ucred, begin wire.Begin, deadline time.Time) (api.Verdict, error) {
	// JSON would turn different invalid names into the same one.
	if !utf8.ValidString(begin.User) || !utf8.ValidString(begin.Service) {
		return "", errors.New("the name of the user or service is not UTF-8")
	}
	first, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	account, err := a.accounts.find(first, begin.User)
	if err != nil {
		return "", fmt.Errorf("looking up the account and its groups: %w", err)
	}
	request := api.Begin{
		Service: begin.Service, User: account.name, Groups: account.groups, CallerUID: begin.CallerUID,
		RemoteHost: begin.RemoteHost, TTY: begin.TTY, Unprivileged: !a.privileged(peer),
	}
	if !request.Unprivileged {
		release, err := a.accounts.count(account)
		if err != nil {
			return "", err
		}
		defer release()
	} else if account.uid != fmt.Sprint(peer.Uid) {
		return "", fmt.Errorf("the caller has uid %d, and may ask for its own account alone", peer.Uid)
	}
	atMachine := a.seats.Locate(first, uint32(peer.Pid), &request) //nolint:gosec // No pid is negative.
	fromSSHD := !request.Unprivileged && begin.Service == "sshd"
	if key := fingerprint(begin.AuthInfo); fromSSHD && key != "" {
		request.Login = api.Login{Key: key, Origin: begin.RemoteHost}
	} else if !fromSSHD && account.uid == fmt.Sprint(begin.CallerUID) {
		request.Login = a.logins.of(int(peer.Pid), account.name, begin.CallerUID)
	}

	// A caller that stalls on purpose must not make a server that is up seem unreachable.
	hadTime := time.Until(deadline) > a.limits.step/2
	reply, err := a.call(first, api.BeginPath, request)
	defer func(verdict api.Verdict) { a.member.heard(request, verdict, err) }(reply.Verdict)
	switch {
	case err == nil:
	case a.seats.UnlocksUnasked(request):
		a.log.Error("an ordinary unlock goes ahead without the server", "user", account.name, "error", err)
		return api.Ignore, nil
	case atMachine && hadTime && ctx.Err() == nil && !a.seats.Alarmed(request) && a.member.excuses(request, err):
		a.log.Warn("the password alone will do, as the server allows while offline", "user", account.name, "service", request.Service, "error", err)
		return api.Ignore, nil
	}
	for err == nil && reply.Verdict == api.Prompt {
		reply, err = a.ask(ctx, conn, reply)
	}
	if err == nil && reply.Vouched != nil {
		a.seats.Vouched(*reply.Vouched)
	}
	if err == nil && reply.Covered && fromSSHD {
		a.logins.add(int(peer.Pid), request)
	}
	return reply.Verdict, err
}

// call returns a well-formed reply about a PAM request.
func (a *agent) call(ctx context.Context, path string, message any) (api.Reply, error) {
	var reply api.Reply
	if err := a.server.Call(ctx, path, message, &reply); err != nil {
		return api.Reply{}, err
	}
	_, final := verdicts[reply.Verdict]
	asks := reply.Verdict == api.Prompt
	if !final && !asks || asks != (reply.Prompt != "") || asks != (reply.Request != "") {
		return api.Reply{}, a.server.Malformed()
	}
	return reply, nil
}

// ask shows a prompt and brings the server's reply to the answer. The request's
// secret stays in the agent, tied to this connection.
func (a *agent) ask(ctx context.Context, conn net.Conn, prompt api.Reply) (api.Reply, error) {
	if err := conn.SetDeadline(time.Now().Add(a.limits.prompt)); err != nil {
		return api.Reply{}, err
	}
	if err := wire.WritePrompt(conn, prompt.Prompt, prompt.Link); err != nil {
		return api.Reply{}, fmt.Errorf("sending the server's prompt: %w", err)
	}
	text, err := wire.ReadAnswer(conn)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		return api.Reply{}, errAbandoned
	} else if err != nil {
		return api.Reply{}, fmt.Errorf("reading the answer: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, a.limits.step)
	defer cancel()
	return a.call(ctx, api.AnswerPath, api.Answer{Request: prompt.Request, Text: text})
}
