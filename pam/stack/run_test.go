package stack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The check is worth no more than its model of libpam. pam_debug returns the code that it is told to.
func TestTheModelAgreesWithLibpam(t *testing.T) {
	dir := t.TempDir()
	login := filepath.Join(dir, "login")
	if out, err := exec.Command("cc", "-D_GNU_SOURCE", "-idirafter", "../../.build/include", "../testdata/login.c", "-l:libpam.so.0", "-o", login).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\nhint: run `make build` first", err, out)
	}
	codes := []string{"success", "ignore", "auth_err", "user_unknown"}
	w := world{}
	for _, code := range codes {
		w["pam_debug.so auth="+code] = code
	}
	action := rapid.SampledFrom([]string{"ok", "ok", "done", "bad", "die", "ignore", "reset", "1", "2"})
	rapid.Check(t, func(t *rapid.T) {
		var write func(path string, depth int) string
		write = func(path string, depth int) (text string) {
			for i := range rapid.IntRange(1, 4).Draw(t, "rules") {
				control := rapid.SampledFrom([]string{"required", "requisite", "sufficient", "optional", "[", "[", "include", "substack"}[:8-depth]).Draw(t, "control")
				call := "pam_debug.so auth=" + rapid.SampledFrom(append([]string{"success", "success"}, codes...)).Draw(t, "code")
				switch control {
				case "[":
					control = fmt.Sprintf("[success=%s ignore=%s \\\n default=%s]", action.Draw(t, "success"), action.Draw(t, "ignore"), action.Draw(t, "default"))
				case "include", "substack":
					call = fmt.Sprint(path, i)
					write(call, depth+1)
				}
				text += fmt.Sprintf("auth %s %s\n", control, call)
			}
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
			return text
		}
		text := write(filepath.Join(dir, "random"), 0)
		rules, err := Machine{}.load(text)
		if err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command(login, dir, "random", "alice", "").Output()
		if got := play(flatten(rules), w).verdict; err != nil || (got == allowed) != strings.HasSuffix(string(out), "code 0\n") {
			t.Fatalf("the model gives %d, and libpam %q (%v), for\n%s", got, out, err, text)
		}
	})
}
