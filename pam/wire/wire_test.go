package wire_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/pam/wire"
)

func frame(kind byte, body string) string {
	return string([]byte{wire.Version, kind, byte(len(body) >> 8), byte(len(body))}) + body
}

func encode(begin wire.Begin) string {
	uid := begin.CallerUID
	body := []byte{byte(uid >> 24), byte(uid >> 16), byte(uid >> 8), byte(uid)}
	for _, field := range []string{begin.Service, begin.User, begin.RemoteHost, begin.TTY} {
		body = append(append(body, byte(len(field))), field...)
	}
	return frame('B', string(body)+begin.AuthInfo)
}

const sudoAlice = "\x01B\x00\x16\x00\x00\x03\xe8\x04sudo\x05alice\x00\x05pts/1"

func TestABeginReadsAsDocumented(t *testing.T) {
	got, err := wire.ReadBegin(strings.NewReader(sudoAlice))
	if want := (wire.Begin{CallerUID: 1000, Service: "sudo", User: "alice", TTY: "pts/1"}); got != want || err != nil {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestAMalformedBeginIsRefused(t *testing.T) {
	for name, input := range map[string]string{
		"another version":        "\x02" + sudoAlice[1:],
		"an answer":              frame('A', sudoAlice[4:]),
		"an oversized body":      "\x01B\xff\xff",
		"no uid":                 frame('B', "\x00\x00"),
		"three fields":           frame('B', "\x00\x00\x00\x00\x01a\x01b\x00"),
		"a field past the end":   frame('B', "\x00\x00\x00\x00\x01a\x01b\x00\x02c"),
		"too much about the key": encode(wire.Begin{AuthInfo: strings.Repeat("x", wire.MaxAuthInfo+1)}),
		"a NUL after the fields": frame('B', sudoAlice[4:]+"\x00"),
		"a NUL in a name":        encode(wire.Begin{User: "root\x00x"}),
	} {
		if _, err := wire.ReadBegin(strings.NewReader(input)); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlySilenceIsEOF(t *testing.T) {
	for size := range len(sudoAlice) {
		if _, err := wire.ReadBegin(strings.NewReader(sudoAlice[:size])); err == nil || errors.Is(err, io.EOF) != (size == 0) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}

func TestAPromptIsSentWholeOrNotAtAll(t *testing.T) {
	for size, fits := range map[int]bool{0: false, 1: true, wire.MaxText: true, wire.MaxText + 1: false} {
		var sent bytes.Buffer
		text := strings.Repeat("a", size)
		err := wire.WritePrompt(&sent, text, "")
		if fits && (err != nil || sent.String() != frame('P', text)) || !fits && (err == nil || sent.Len() > 0) {
			t.Errorf("%d bytes: sent %d, with %v", size, sent.Len(), err)
		}
	}
}

// FuzzRead checks that whatever is accepted has exactly one encoding.
func FuzzRead(f *testing.F) {
	f.Add(sudoAlice)
	f.Add(frame('A', "492817"))
	f.Fuzz(func(t *testing.T, input string) {
		if begin, err := wire.ReadBegin(strings.NewReader(input)); err == nil && !strings.HasPrefix(input, encode(begin)) {
			t.Errorf("%q read as %+v", input, begin)
		}
		text, err := wire.ReadAnswer(strings.NewReader(input))
		if err == nil && (len(text) > wire.MaxText || !strings.HasPrefix(input, frame('A', text))) {
			t.Errorf("%q read as %q", input, text)
		}
	})
}
