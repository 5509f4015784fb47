package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// SSHDFile holds the settings that enforcing needs. sshd keeps the first value
// that it reads, so the name sorts first.
const SSHDFile = "/etc/ssh/sshd_config.d/00-tacit.conf"

const prompting = "keyboard-interactive"

// SSHD is sshd's settings outside any Match block, by their lower-case names.
type SSHD map[string]string

// ReadSSHD asks sshd what its files say.
func ReadSSHD(ctx context.Context) (SSHD, error) {
	out, err := exec.CommandContext(ctx, "/usr/sbin/sshd", "-T").Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("sshd -T: %w\nhint: install and start sshd", err)
	}
	settings := SSHD{}
	for line := range strings.Lines(string(out)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[name] = value
	}
	return settings, nil
}

// CheckSSHD returns why not every login would have to answer Tacit, or be able to.
func CheckSSHD(ctx context.Context) error {
	s, err := ReadSSHD(ctx)
	if err != nil {
		return err
	}
	skips := func(list string) bool { return !strings.Contains(list, prompting) }
	switch lists := strings.Fields(s["authenticationmethods"]); {
	case s["usepam"] != "yes":
		return errors.New("sshd does not use PAM\nhint: set UsePAM yes in /etc/ssh/sshd_config")
	case s["kbdinteractiveauthentication"] != "yes" || len(lists) == 0 || slices.ContainsFunc(lists, skips):
		return fmt.Errorf("sshd takes logins that skip Tacit's prompt or cannot show it\n"+
			"hint: `tacit pam enable sshd --enforce` writes %s, and sshd_config must start with `Include /etc/ssh/sshd_config.d/*.conf`", SSHDFile)
	}
	return nil
}

// AdmitsRoot reports whether root can answer a prompt. prohibit-password rules that out.
func (s SSHD) AdmitsRoot() bool { return s["permitrootlogin"] == "yes" }

// EnforceSSHD returns the change that adds Tacit's prompt to each of a key and a
// password that sshd takes now. It opens no way in that is closed.
func (m Machine) EnforceSSHD(now SSHD) ([]Change, error) {
	if old, err := m.read(SSHDFile); err != nil || old != "" {
		return nil, err
	}
	if methods := now["authenticationmethods"]; methods != "any" {
		// After a key the new stack skips the password, which this may be there to demand.
		return nil, fmt.Errorf("sshd has AuthenticationMethods %s, and Tacit would change what that asks for\nhint: take that setting out, or add Tacit by hand", methods)
	}
	var lists []string
	if now["pubkeyauthentication"] == "yes" {
		lists = append(lists, "publickey,"+prompting)
	}
	if now["passwordauthentication"] == "yes" || now["kbdinteractiveauthentication"] == "yes" {
		lists = append(lists, prompting)
	}
	if lists == nil {
		return nil, errors.New("sshd takes neither keys nor passwords\nhint: add Tacit by hand")
	}
	return []Change{{Path: SSHDFile, New: "# Written by `tacit pam enable sshd --enforce`.\n" +
		"KbdInteractiveAuthentication yes\nAuthenticationMethods " + strings.Join(lists, " ") + "\n"}}, nil
}

// RestoreSSHD returns the change that undoes [Machine.EnforceSSHD].
func (m Machine) RestoreSSHD() ([]Change, error) {
	old, err := m.read(SSHDFile)
	if err != nil || old == "" {
		return nil, err
	}
	return []Change{{Path: SSHDFile, Old: old}}, nil
}

// ReloadSSHD has a running sshd read its files again. Open sessions stay.
func ReloadSSHD(ctx context.Context) error {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return errors.New("systemd is not running")
	}
	// The patterns match loaded units alone, so neither name needs to exist.
	if out, err := exec.CommandContext(ctx, "systemctl", "try-reload-or-restart", "ss[h].service", "ssh[d].service").CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl: %w: %s", err, out)
	}
	return nil
}
