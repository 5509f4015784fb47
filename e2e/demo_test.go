package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tacit-auth/tacit/plugins/mouse/mousetest"
)

// This is the newcomer's path through the built program, with its own random
// targets. The people are generated, so it shows the plumbing and no accuracy.
func TestTheBuiltDemoDoesWhatItPrints(t *testing.T) {
	t.Parallel()
	data := shortDir(t)
	first, monitor := start(t, built(t, "tacit"), "demo", "--listen", "127.0.0.1:0", "--data", data), monitor(freeAddress(t))
	first.expect("Ctrl-C")
	first.stop()
	written, err := os.ReadFile(data + "/tacit.toml")
	check(t, err)
	check(t, os.WriteFile(data+"/tacit.toml", append(written, monitor.table()...), 0o600))
	demo := start(t, built(t, "tacit"), "demo", "--listen", "127.0.0.1:0", "--data", data)
	invitation, application := demo.expect(`(http\S+)\n`), demo.expect(`(http\S+)\n`)
	pamCommand, auditCommand := demo.expect(`(/.*tacit-pam-try.*)\n`), demo.expect(`(/.* audit)\n`)

	start(t, "sh", "-c", pamCommand).wantCode("PAM_USER_UNKNOWN")

	b, owner, friend := newTab(t), mousetest.NewPerson(1), mousetest.NewPerson(2)
	b.setUp(invitation, b.demoCode)
	b.click("#start").see("#target")
	b.look("targets")
	aim(b, owner, false)
	b.see("aside a")
	b.look("finished")

	b.open(application).see("#payroll")
	b.look("application")
	b.click("#payroll").see("#users button")
	b.look("identify")
	b.click("#users button").see(screen("ready"))
	b.look("ready")
	aim(b.click("#start"), owner, true)
	b.wantText("#acr", confirmed)
	b.wantText("#refusal", "insufficient_user_authentication")
	b.wantText("#salaries", "Baker")

	aim(b.click("#step-up").click("#users button").click("#start"), friend, true)
	code := b.demoCode()
	b.look("mismatch")
	scores := b.submitCode(code).text("#scores")
	if !strings.Contains(scores, "\tmismatch") || !strings.Contains(scores, "\tmatch") {
		t.Fatalf("the scores are:\n%s", scores)
	}
	b.look("payroll")

	terminal := start(t, "sh", "-c", pamCommand+" --rhost '<b>far</b>'")
	b.open(terminal.expect(`(http\S+)\s`)).wantText("#request", "<b>far</b>")
	b.look("prompt")
	aim(b.click("#start"), owner, true)
	terminal.send(b.text("#approval"))
	terminal.wantCode("PAM_SUCCESS")
	b.look("approval")
	monitor.want(t, map[string]float64{
		`tacit_prompts_saved_total{channel="oidc"}`: 1, `tacit_prompts_saved_total{channel="pam"}`: 1,
		`tacit_grants_total{by="factor",channel="oidc"}`: 1, `tacit_outcomes_total{channel="oidc",outcome="mismatch"}`: 1,
		`tacit_plugin_call_failures_total{method="score",plugin="mouse"}`: 0,
	})

	if log, err := exec.Command("sh", "-c", auditCommand).CombinedOutput(); err != nil || !strings.Contains(string(log), "by a behaviour match in the browser") {
		t.Fatalf("%v\n%s", err, log)
	}

	demo.stop()
	start(t, "sh", "-c", pamCommand).wantCode("PAM_AUTHINFO_UNAVAIL")
	address := strings.TrimSuffix(strings.TrimPrefix(application, "http://"), "/demo/")
	start(t, built(t, "tacit"), "demo", "--listen", address, "--data", data).expect("Ctrl-C")
	b.open(application + "step-up").click("#users button").see(screen("ready"))
}

func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/cli", Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", built(t, "")+":"+env.Getenv("PATH"))
		env.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent") // not this machine's logind
		env.Setenv("TACIT_CONFIG", "tacit.toml")
		text, err := os.ReadFile(env.WorkDir + "/tacit.toml")
		if err != nil {
			return err
		}
		return os.WriteFile(env.WorkDir+"/tacit.toml", []byte(strings.ReplaceAll(string(text), "LISTEN", freeAddress(t))), 0o600)
	}, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"await": func(ts *testscript.TestScript, _ bool, args []string) {
			eventually(t, args[0], func() bool { _, err := os.Stat(ts.MkAbs(args[0])); return err == nil })
		},
	}})
}
