package client_test

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tacit-auth/tacit/pam/api"
	"github.com/tacit-auth/tacit/pam/client"
)

// replicas answers each call with the next status, where 0 is dying with the call in hand, and then with 200.
type replicas struct {
	*httptest.Server
	calls, connections atomic.Int32
	// stillborn is how many connections end before their handshake.
	stillborn atomic.Int32
}

func serve(t *testing.T, statuses ...int) (*replicas, *client.Client) {
	s := &replicas{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if n := int(s.calls.Add(1)); n <= len(statuses) && statuses[n-1] == 0 {
			panic(http.ErrAbortHandler)
		} else if n <= len(statuses) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(statuses[n-1])
		}
		_, _ = io.WriteString(w, `{"error":"492817\u001b[2J"}`)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew && s.connections.Add(1) <= s.stillborn.Load() {
			_ = conn.Close()
		}
	}
	s.StartTLS()
	t.Cleanup(s.Close)
	c, err := client.Remote(s.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
	if err != nil {
		t.Fatal(err)
	}
	return s, c
}

func TestOnlyWhatCanSpendNothingTwiceIsSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		path   string
		status int
		again  bool
	}{
		"a beginning whose replica died": {api.BeginPath, 0, true},
		"a beginning behind a proxy":     {api.BeginPath, 502, true},
		"a beginning that was shed":      {api.BeginPath, 503, true},
		"a beginning that was refused":   {api.BeginPath, 401, false},
		"an answer whose replica died":   {api.AnswerPath, 0, false},
		"an answer that may have passed": {api.AnswerPath, 503, false},
		"an answer that was not read":    {api.AnswerPath, 429, true},
		"an action whose replica died":   {api.DesktopPath, 0, false},
		"a token whose replica died":     {api.JoinPath, 0, false},
		"evidence that was shed":         {api.EvidencePath, 503, false},
		"evidence over the limit":        {api.EvidencePath, 429, false},
		"a redirect":                     {api.JoinPath, 307, false},
	} {
		s, server := serve(t, c.status)
		if err := server.Call(t.Context(), c.path, nil, &struct{}{}); (err == nil) != c.again || (s.calls.Load() == 2) != c.again {
			t.Errorf("%s: %d calls, and %v", name, s.calls.Load(), err)
		}
	}
}

func TestAnAnswerThatWasNeverSentGoesToTheNextReplicaWhoseConnectionIsKept(t *testing.T) {
	s, server := serve(t)
	s.stillborn.Store(1)
	for range 3 {
		if err := server.Call(t.Context(), api.AnswerPath, api.Answer{}, &struct{}{}); err != nil {
			t.Fatal(err)
		}
	}
	if s.calls.Load() != 3 || s.connections.Load() != 2 {
		t.Errorf("%d calls on %d connections", s.calls.Load(), s.connections.Load())
	}
}

func TestARefusalIsNeverTakenForAnOutage(t *testing.T) {
	for status, unreachable := range map[int]bool{0: true, 502: true, 503: true, 504: true, 307: false, 400: false, 401: false, 403: false, 429: false, 500: false} {
		_, server := serve(t, status)
		err := server.Call(t.Context(), api.CheckInPath, nil, &struct{}{})
		if err == nil || errors.Is(err, client.ErrUnreachable) != unreachable || errors.Is(err, client.ErrRevoked) != (status == 401) {
			t.Errorf("%d: got %v", status, err)
		}
	}
}

func TestTheServersReasonIsPlainTextAndIsLeftOutAfterACode(t *testing.T) {
	_, server := serve(t, 400, 400)
	if err := server.Call(t.Context(), api.BeginPath, api.Begin{}, nil); !strings.HasSuffix(err.Error(), "492817\ufffd[2J") {
		t.Errorf("got %q", err)
	}
	if err := server.Call(t.Context(), api.AnswerPath, api.Answer{}, nil); strings.Contains(err.Error(), "492817") {
		t.Errorf("got %q", err)
	}
}
