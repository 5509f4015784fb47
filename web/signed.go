package web

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
)

// maxBody holds the largest piece of evidence that the page sends, several times over.
const maxBody = 2 << 20

// call is a verified request of a page about its ticket.
type call struct {
	ctx    context.Context
	token  string
	caller pairing.Caller
}

// problem is the body of every answer but 200.
type problem struct {
	Error string `json:"error"`
	// Nonce comes with status 409, for the page to sign and send again.
	Nonce string `json:"nonce,omitempty"`
}

// signed serves one kind of call. It parses the body only after the signature has passed.
func signed[In, Out any](s *Site, act func(call, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			reply(w, http.StatusRequestEntityTooLarge, problem{Error: fmt.Sprintf("A call may be %d MiB at most.", maxBody>>20)})
			return
		} else if err != nil {
			reply(w, http.StatusBadRequest, problem{Error: "The call was cut short."})
			return
		}
		caller, err := verify(r, body)
		if err != nil {
			reply(w, http.StatusForbidden, problem{Error: fmt.Sprintf("The call is refused: %v.", err)})
			return
		}
		var in In
		if err := decode(body, &in); err != nil {
			reply(w, http.StatusBadRequest, problem{Error: fmt.Sprintf("The call is malformed: %.200s.", strings.TrimPrefix(err.Error(), "json: "))})
			return
		}
		// Hanging up must not be a way to take back evidence or a wrong code.
		out, err := act(call{ctx: context.WithoutCancel(r.Context()), token: r.PathValue("token"), caller: caller}, in)
		if err != nil {
			s.refuse(w, err)
			return
		}
		reply(w, http.StatusOK, out)
	}
}

func verify(r *http.Request, body []byte) (pairing.Caller, error) {
	key, keyErr := base64.StdEncoding.DecodeString(r.Header.Get("Tacit-Key"))
	signature, signatureErr := base64.StdEncoding.DecodeString(r.Header.Get("Tacit-Signature"))
	if keyErr != nil || signatureErr != nil {
		return pairing.Caller{}, errors.New("its key or signature is not base64")
	}
	return pairing.Verify(key, signature, r.URL.EscapedPath(), r.Header.Get("Tacit-Nonce"), body)
}

func decode(body []byte, into any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return errors.New("it is empty")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("something follows its JSON")
	}
	return nil
}

func (s *Site) refuse(w http.ResponseWriter, err error) {
	stale, isStale := errors.AsType[*pairing.StaleError](err)
	refused, isRefusal := errors.AsType[refusal.Error](err)
	switch {
	case isStale:
		reply(w, http.StatusConflict, problem{Error: string(refusal.OutOfTurn), Nonce: stale.Nonce})
	case isRefusal:
		reply(w, http.StatusBadRequest, problem{Error: string(refused)})
	case errors.Is(err, store.ErrChanged):
		reply(w, http.StatusConflict, problem{Error: string(refusal.OutOfTurn)})
	case errors.Is(err, store.ErrNotFound):
		reply(w, http.StatusGone, problem{Error: "This link has expired or has been used."})
	case errors.Is(err, profile.ErrUnavailable):
		s.Log.Error("a profile could not be built", "error", err)
		reply(w, http.StatusServiceUnavailable, problem{Error: "Tacit cannot learn just now. Your progress is saved; continue in a moment."})
	default:
		s.Log.Error("a call failed", "error", err)
		reply(w, http.StatusInternalServerError, problem{Error: troubleText})
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Nothing can be done for a browser that has gone.
}
