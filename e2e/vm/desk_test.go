package vm

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/tacit-auth/tacit/e2e/terminal"
	"github.com/tacit-auth/tacit/pam/seat"
)

const password = "correct horse"

// desk is alice's shell, in the active session of seat0.
type desk struct {
	*terminal.Terminal
	t     *testing.T
	codes []string
}

// sitDown names the seat to logind as a display manager does.
func sitDown(t *testing.T) *desk {
	login := exec.Command("login", "-p", "alice")
	login.Env = []string{"XDG_SEAT=seat0", "XDG_VTNR=1", "TERM=xterm", "LANG=C.UTF-8", "SYSTEMD_PAGER="}
	d := &desk{Terminal: terminal.Start(t, login), t: t}
	if got := d.Authenticate(password, nil); !got.GotIn {
		t.Fatalf("login failed:\n%s", d.Screen())
	}
	d.expect(`\$ $`)
	return d
}

func (d *desk) expect(pattern string) []string {
	d.t.Helper()
	match := d.Await(pattern)
	if match == nil {
		d.t.Fatalf("the session ended before %s:\n%s", pattern, d.Screen())
	}
	return match
}

// begin types a command, and end returns what it has printed once it has succeeded.
func (d *desk) begin(command string) {
	d.Type(command + `; echo "[status $?]"`)
	d.expect(`\?\]"\n`)
}

func (d *desk) end() string {
	d.t.Helper()
	match := d.expect(`(?s)(.*)\[status (\d+)\].*\$ $`)
	if match[2] != "0" {
		d.t.Fatalf("a command failed:\n%s", match[1])
	}
	return strings.TrimSpace(match[1])
}

func (d *desk) run(command string) string {
	d.t.Helper()
	d.begin(command)
	return d.end()
}

func (d *desk) status() (s seat.Standing) {
	d.t.Helper()
	must(d.t, json.Unmarshal([]byte(d.run("tacit status --json")), &s))
	return s
}

func (d *desk) setUp() {
	d.begin("sudo -k tacit setup")
	d.expect("password for alice: ")
	d.Type(password)
	d.expect(`\[y/n\] `)
	d.Type("y")
	code, err := totp.GenerateCode(d.expect(`Key: (\w+)\n`)[1], time.Now())
	must(d.t, err)
	d.Type(code)
	for _, line := range regexp.MustCompile(`(?m)^  (\S.*)$`).FindAllStringSubmatch(d.end(), -1) {
		d.codes = append(d.codes, line[1])
	}
}

func (d *desk) recoveryCode() (code string) {
	code, d.codes = d.codes[0], d.codes[1:]
	return code
}

// try runs a command that ends in welcome, and checks what it asks for on the way.
func (d *desk) try(what, command string, wantCode bool) {
	d.t.Helper()
	d.begin(command)
	got := d.Authenticate(password, d.recoveryCode)
	if want := (terminal.Attempt{AskedPassword: true, AskedCode: wantCode, GotIn: true}); got != want {
		d.t.Fatalf("%s: got %+v, want %+v, on\n%s", what, got, want, d.Screen()[max(len(d.Screen())-2000, 0):])
	}
	d.end()
	say("%s: %s", what, map[bool]string{false: "the password alone", true: "the password and a code"}[got.AskedCode])
}
