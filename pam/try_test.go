package pam_test

import (
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/pam/api"
)

const try = "../bin/tacit-pam-try"

func TestTryEndsWithTheModulesOwnCode(t *testing.T) {
	for verdict, want := range map[api.Verdict]string{
		api.Allow:    "PAM_SUCCESS",
		api.Deny:     "PAM_AUTH_ERR",
		api.Prompt:   "PAM_AUTH_ERR", // nothing is typed
		api.NoFactor: "PAM_USER_UNKNOWN",
		api.Ignore:   "PAM_IGNORE",
		"nonsense":   "PAM_AUTHINFO_UNAVAIL",
	} {
		out, err := exec.Command(try, "--service", "sudo", "--socket", startAgent(t, startServer(t, verdict).socket)).Output()
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		if !strings.HasPrefix(lines[len(lines)-1], want+": ") || (err == nil) != (verdict == api.Allow) {
			t.Errorf("%s: got %q and %v, want %s", verdict, out, err, want)
		}
	}
}

func TestTryShowsThePromptBeforeItWaitsAndLeavesNoFile(t *testing.T) {
	server, tmp := startServer(t, api.Prompt), t.TempDir()
	cmd := exec.CommandContext(t.Context(), try, "--socket", startAgent(t, server.socket))
	cmd.Env = []string{"TMPDIR=" + tmp}
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())

	prompt := make([]byte, len(promptText))
	_, err = io.ReadFull(stdout, prompt)
	must(t, err)
	if left, err := os.ReadDir(tmp); string(prompt) != promptText || err != nil || len(left) > 0 {
		t.Errorf("prompt %q, files %v, %v", prompt, left, err)
	}
	_, err = io.WriteString(stdin, rightCode+"\r\n")
	must(t, err)
	must(t, cmd.Wait())
}

func TestTheServerLearnsWhoAsksForWhat(t *testing.T) {
	me, err := user.Current()
	must(t, err)
	groups, err := exec.Command("id", "-Gn", me.Username).Output()
	must(t, err)
	server := startServer(t, api.Allow)
	socket := startAgent(t, server.socket)

	must(t, exec.Command(try, "--socket", socket).Run())
	must(t, exec.Command(try, "--socket", socket, "--service", "sshd", "--rhost", "far.example", "tacit-nobody-é").Run())

	got, _ := server.seen()
	slices.Sort(got[0].Groups)
	uid := uint32(os.Getuid())
	want := []api.Begin{
		{Service: "tacit-try", User: me.Username, Groups: slices.Sorted(strings.FieldsSeq(string(groups))), CallerUID: uid},
		{Service: "sshd", User: "tacit-nobody-é", CallerUID: uid, RemoteHost: "far.example"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTryTakesRelativePathsWithSpaces(t *testing.T) {
	dir := filepath.Join(folder(t), "my files")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.Symlink(module(t), filepath.Join(dir, "the module.so")))
	must(t, os.Symlink(startAgent(t, startServer(t, api.Allow).socket), filepath.Join(dir, "the socket")))
	path, err := filepath.Abs(try)
	must(t, err)
	cmd := exec.Command(path, "--module", "the module.so", "--socket", "the socket")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTryNamesWhatIsWrongWithItsArguments(t *testing.T) {
	absent := filepath.Join(folder(t), "absent")
	for want, args := range map[string][]string{
		"usage:":                 {"--sokcet"},
		"expected one USER":      {"alice", "bob"},
		"cannot read the module": {"--module", absent},
		"cannot hold the path":   {"--socket", absent + "]\nauth sufficient pam_permit.so"},
		"longer than":            {"--socket", absent + strings.Repeat("x", 108)},
	} {
		cmd := exec.Command(try, append([]string{"--socket", absent}, args...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%q: %v and %q, want status 2 and %q", args, cmd.ProcessState, out, want)
		}
	}
}
