package fleet

import (
	"os"
	"os/exec"
	"os/user"
	"strings"

	"github.com/tacit-auth/tacit/e2e/terminal"
	"github.com/tacit-auth/tacit/pam/agent"
	"github.com/tacit-auth/tacit/pam/seat/seattest"
)

// host has joined, and has whoever runs the test at its seat, linked to ann.
type host struct {
	*company
	*seattest.Logind
	account, root, socket string
	killAgent             func()
}

func (c *company) join(root, token string, flags ...string) *exec.Cmd {
	cmd := exec.Command(tacit, append([]string{"host", "join", c.url, "--root", root}, flags...)...)
	cmd.Stdin = strings.NewReader(token)
	return cmd
}

func (c *company) newHost(name, group string) *host {
	t := c.t
	me, err := user.Current()
	must(t, err)
	h := &host{company: c, account: me.Username, Logind: seattest.NewLogind(t), root: string(seattest.NewRoot(t)), socket: c.dir + "/pam.sock"}
	h.Open("c1", me.Username, uint32(os.Getuid()), "seat0")
	h.CallFrom("c1", nil)
	run(t, true, c.admin("user", "invite", "ann", "--unix", me.Username+"@group:"+group))
	c.newCode()
	token := run(t, true, c.admin("host", "invite", name, "--group", group))
	run(t, true, c.join(h.root, token, "--ca", c.dir+"/cert.pem"))
	h.startAgent()
	h.awaitStatus("`tacit learn` starts it")
	return h
}

func (h *host) startAgent() {
	cmd := exec.Command(tacit, "host", "--socket", h.socket, "--root", h.root)
	cmd.Env = append(os.Environ(), "DBUS_SYSTEM_BUS_ADDRESS="+h.Address)
	h.killAgent = daemon(h.t, h.dir+"/desktop.sock", cmd)
	eventually(h.t, "the agent to reach logind", func() bool {
		standing, _ := agent.Command{}.Send(h.t.Context(), h.dir+"/desktop.sock") // It fails while the server is down.
		return standing.Here
	})
}

func (h *host) status() string {
	out, _ := exec.Command(tacit, "status", "--socket", h.dir+"/desktop.sock").CombinedOutput() // It fails while the server is down.
	return string(out)
}

func (h *host) awaitStatus(phrase string) {
	h.t.Helper()
	eventually(h.t, phrase, func() bool { return strings.Contains(h.status(), phrase) })
}

// want runs a PAM request, and answers each prompt with what code returns.
func (h *host) want(want string, code func() string, flags ...string) {
	h.t.Helper()
	term := terminal.Start(h.t, exec.Command(try, append([]string{"--socket", h.socket, "--service", "sudo"}, flags...)...))
	for {
		switch match := term.Await(`Code: |PAM_\w+\b`); {
		case match != nil && match[0] == "Code: " && code != nil:
			term.Type(code())
		case match != nil && match[0] == want:
			return
		default:
			h.t.Fatalf("%q: want %s, got\n%s", flags, want, term.Screen())
		}
	}
}
