package pam_test

import (
	"encoding/json"
	"image"
	"image/color"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"

	"github.com/tacit-auth/tacit/pam/api"
)

const (
	phoneLink = "https://tacit.example.org/c/JBSWY3DPEHPK3PXPJBSWY3DPEH"
	// blocks are ordered by their dark halves: 1 is the upper, and 2 the lower.
	blocks = "█▄▀ "
)

// scan reads the QR code in text as a camera would from a dark terminal.
func scan(t *testing.T, text string) string {
	t.Helper()
	const pixels = 4
	lines := strings.Split(text, "\n")
	screen := image.NewGray(image.Rect(0, 0, 100*pixels, (len(lines)+1)*2*pixels))
	for row, line := range lines {
		for column, r := range []rune(line) {
			dark := slices.Index([]rune(blocks), r)
			for i := range 2 * pixels * pixels {
				if x, y := i%pixels, i/pixels; dark >= 0 && dark>>(y/pixels)&1 == 0 {
					screen.SetGray(column*pixels+x, row*2*pixels+y, color.Gray{Y: 255})
				}
			}
		}
	}
	bitmap, err := gozxing.NewBinaryBitmapFromImage(screen)
	must(t, err)
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, nil)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return result.GetText()
}

func promptWithLink(t *testing.T, l login, link string) string {
	server := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(api.Reply{Verdict: api.Prompt, Request: "r", Prompt: promptText, Link: link})
	})
	l.stack = alone(t, startAgent(t, server))
	_, prompt, _ := strings.Cut(l.expect(t, pamAuthErr), "visible ")
	return strings.TrimSuffix(prompt, "\n")
}

func TestATerminalShowsTheLinkAsAQRCodeAboveTheText(t *testing.T) {
	longest := phoneLink + strings.Repeat("x", 271-len(phoneLink))
	for _, link := range []string{phoneLink, longest, phoneLink + "\x1b[2J"} {
		prompt := promptWithLink(t, login{service: "sudo", tty: "/dev/pts/3"}, link)
		picture, found := strings.CutSuffix(prompt, promptText)
		if !found || strings.Trim(picture, blocks+"\n") != "" {
			t.Errorf("the prompt is %q", prompt)
		}
		if got := scan(t, picture); got != link {
			t.Errorf("scanned %q, want %q", got, link)
		}
		if lines := strings.Count(picture, "\n"); link == phoneLink && lines > 20 {
			t.Errorf("%d lines leave no room for the text on a screen of 24", lines)
		}
	}
}

func TestTheTextComesAloneWhereAQRCodeIsNoUse(t *testing.T) {
	for name, c := range map[string]struct {
		login
		link string
	}{
		"a display manager, which names a terminal": {login{service: "gdm-password", tty: "/dev/tty1"}, phoneLink},
		"polkit":                       {login{service: "polkit-1"}, phoneLink},
		"sudo with no terminal":        {login{service: "sudo"}, phoneLink},
		"no link that a phone can use": {login{tty: "ssh"}, ""},
		"a link that is too long":      {login{tty: "ssh"}, strings.Repeat("x", 272)},
	} {
		if prompt := promptWithLink(t, c.login, c.link); prompt != promptText {
			t.Errorf("%s: the prompt is %q", name, prompt)
		}
	}
}
