// Package vm tests the Debian package under the real systemd, logind and evdev.
// It runs inside the guest that `make test-vm` boots.
package vm

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/tacit-auth/tacit/e2e/terminal"
)

const (
	prepare = `useradd --create-home --groups sudo alice
echo 'alice:` + password + `' | chpasswd --crypt-method SHA512
printf '#!/bin/sh\necho WELCOME\n' >/usr/local/bin/welcome
chmod +x /usr/local/bin/welcome
echo welcome >/home/alice/.profile
echo 'Defaults timestamp_timeout=-1' >/etc/sudoers.d/remember
ssh-keygen -q -t ed25519 -N '' -f /root/key
install -D -o alice /root/key.pub /home/alice/.ssh/authorized_keys`

	enforce = `cat >/etc/tacit/tacit.toml <<END
[plugins.mouse]

[desktop]
grant_from = ["evdev-mouse"]
cover = "0s"
probation = "1m"
END
systemctl restart tacit
until [ -S /var/lib/tacit/host.sock ]; do sleep 1; done
for service in sudo polkit login sshd; do tacit pam enable $service --enforce --yes; done`

	fingerprint = "find /etc/pam.d /etc/ssh -type f | sort | xargs sha256sum"
)

var started = time.Now()

func say(format string, args ...any) {
	fmt.Printf("%8s  %s\n", time.Since(started).Round(time.Second), strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n            "))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("timeout", "5m", "sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// lockRequests hears what a desktop would.
func lockRequests(t *testing.T) chan *dbus.Signal {
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(t.Context()))
	must(t, err)
	must(t, bus.AddMatchSignal(dbus.WithMatchInterface("org.freedesktop.login1.Session"), dbus.WithMatchMember("Lock")))
	signals := make(chan *dbus.Signal, 16)
	bus.Signal(signals)
	return signals
}

func TestALaptopFromInstallationToRemoval(t *testing.T) {
	if line, _ := os.ReadFile("/proc/cmdline"); !strings.Contains(string(line), "tacit.test") {
		t.Skip("runs in the guest of `make test-vm`")
	}
	defer func() {
		if t.Failed() {
			t.Log(run(t, "journalctl -n 60 -o cat; tacit audit | tail -n 30"))
		}
	}()
	run(t, prepare)
	stacks := run(t, fingerprint)
	run(t, "dpkg -i tacit.deb && ! systemctl is-active tacit tacit-host")
	if run(t, fingerprint) != stacks {
		t.Fatal("installing changed a PAM stack")
	}
	say("%s", run(t, `. /etc/os-release; echo "Installed $(dpkg-query -Wf '${Package} ${Version}' tacit) on $PRETTY_NAME: no PAM file changed, nothing started"`))

	mouse, locks := plugIn(t), lockRequests(t)
	owner, stranger := newHand(t, mouse, "owner"), newHand(t, mouse, "stranger")
	d := sitDown(t)
	d.setUp()
	run(t, enforce)
	run(t, "! journalctl -u tacit -u tacit-host | grep level=ERROR")
	say("tacit setup, then enforcing on sudo, polkit, login and sshd. tacit doctor:\n%s", run(t, "tacit doctor"))
	d.run("echo " + d.recoveryCode() + " | tacit learn")
	d.try("sudo, before any learning", "sudo -k welcome", true)

	took := owner.workUntil("learning", 2*time.Hour, func() bool { s := d.status(); return len(s.Devices) == 1 && s.Devices[0].Armed })
	owner.nextRecording()
	trusted := func() bool { return !d.status().TrustedUntil.IsZero() }
	earnTrust := func() { owner.work(15 * time.Second); owner.workUntil("trust", 30*time.Minute, trusted) }
	earnTrust()
	say("Learnt from %s of the owner's work. In their next recording, tacit status:\n%s", took, d.run("tacit status"))
	for _, c := range [][2]string{
		{"sudo", "sudo welcome"},
		{"sudo in tmux", "tmux new 'sudo -k welcome && sleep 1'"},
		{"sudo in a user service", "systemd-run --user --pty --quiet sudo -k welcome"},
		{"polkit", "systemctl daemon-reload && welcome"},
	} {
		earnTrust()
		d.try(c[0], c[1], false)
	}

	earnTrust()
	overSSH(t, d)
	if !trusted() {
		t.Fatal("the desktop was not trusted throughout, so the code over ssh shows nothing")
	}
	d.try("sudo at the desktop meanwhile", "sudo -k welcome", false)
	d.run("sudo -n true")
	if len(locks) > 0 {
		t.Fatal("the owner's work locked the session")
	}

	took = stranger.workUntil("an alarm", 30*time.Minute, func() bool { return len(locks) > 0 })
	say("After %s of another person's work, logind told %s to lock. tacit status:\n%s", took, (<-locks).Path, d.run("tacit status"))
	d.try("sudo, whose timestamp the alarm cleared", "sudo welcome", true)

	run(t, "dpkg -r tacit && ! systemctl is-active tacit tacit-host")
	if run(t, fingerprint) != stacks {
		t.Fatal("removing left a PAM stack changed")
	}
	sitDown(t).try("Removed the package, which restored every PAM file. login, then sudo", "sudo welcome", false)
	run(t, "ssh -o BatchMode=yes -i /root/key alice@localhost true")
}

func overSSH(t *testing.T, d *desk) {
	ssh := terminal.Start(t, exec.Command("ssh", "-t", "-o", "StrictHostKeyChecking=no", "-i", "/root/key", "alice@localhost", "welcome; sudo welcome"))
	for _, c := range []struct {
		what string
		want terminal.Attempt
	}{
		{"ssh: a key and a code", terminal.Attempt{AskedCode: true, GotIn: true}},
		{"sudo over ssh: the password and a code", terminal.Attempt{AskedPassword: true, AskedCode: true, GotIn: true}},
	} {
		if got := ssh.Authenticate(password, d.recoveryCode); got != c.want {
			t.Fatalf("want %s, got %+v on\n%s", c.what, got, ssh.Screen())
		}
		say("%s", c.what)
	}
}
