package stack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tacit-auth/tacit/core/policy"
)

// BreakGlass is the Unix group whose members need their first factor alone.
const BreakGlass = "tacit-break-glass"

const (
	beginMark    = "# Begin Tacit: "
	endMark      = "# End Tacit"
	replacedMark = "# Replaces: "

	breakGlassCall = "pam_succeed_if.so quiet user ingroup " + BreakGlass
	keyCall        = module + " check=ssh-key"
)

var passwordModules = []string{"pam_unix.so", "pam_sss.so", "pam_ldap.so", "pam_krb5.so", "pam_winbind.so"}

// strip returns a file's text as it was before Tacit was put in, and the mode that it had.
func strip(text string) (original string, mode policy.Mode, err error) {
	var kept strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		rest, begins := strings.CutPrefix(line, beginMark)
		replaced, restores := strings.CutPrefix(line, replacedMark)
		switch {
		case begins && inside, strings.TrimSpace(line) == endMark && !inside:
			return "", "", errMarks
		case begins:
			name, _, _ := strings.Cut(rest, ".")
			inside, mode = true, policy.Mode(name)
		case !inside:
			kept.WriteString(line)
		case restores:
			kept.WriteString(replaced)
		case strings.TrimSpace(line) == endMark:
			inside = false
		}
	}
	if inside {
		return "", "", errMarks
	}
	return kept.String(), mode, nil
}

var errMarks = fmt.Errorf("its %q and %q lines do not pair up\nhint: restore it from %s", strings.TrimSuffix(beginMark, ": "), endMark, BackupDir)

// edit is the work on one file, which holds no Tacit yet.
type edit struct {
	service Service
	mode    policy.Mode
	text    string
	rules   []rule
	// password is the index of the rule that brings in the password stack.
	password int
	load     func(text string) ([]rule, error)
}

func findPassword(rules []rule) (int, error) {
	checksPassword := func(r rule) bool {
		return slices.ContainsFunc(calls([]rule{r}), func(r rule) bool { return slices.Contains(passwordModules, r.module()) })
	}
	i := slices.IndexFunc(rules, checksPassword)
	if i < 0 || rules[i].file == "" || slices.ContainsFunc(rules[i+1:], checksPassword) {
		return 0, errors.New("it does not take its password check from one other file, such as common-auth or system-auth")
	}
	return i, nil
}

// write returns the new text. Tacit follows the password stack where that ends
// at a wrong password and goes on after a right one, as Debian's does. Fedora's
// does neither, and PAM cannot branch on a substack's result, so it is copied.
func (e edit) write() (string, error) {
	lines, password := strings.SplitAfter(strings.TrimSuffix(e.text, "\n")+"\n", "\n"), e.rules[e.password]
	before, own, after := strings.Join(lines[:password.first], ""), lines[password.first:password.end], strings.Join(lines[password.end:], "")
	if e.takesKeys() {
		before += e.block(
			"# After a public key, Tacit stands in for the password.\n",
			// pam_setcred fails where a module that did not succeed makes a jump, so pam_permit makes it.
			auth("[success=1 default=ignore]", keyCall),
			auth("[default=3]", "pam_permit.so"),
			auth("[success=done default=ignore]", breakGlassCall),
			auth("[success=done ignore=ignore default=die]", module),
			auth("sufficient", "pam_permit.so"))
	}
	text := before + strings.Join(own, "") + e.block(e.secondFactor()) + after
	err := e.check(text)
	if copied, ok := copyOf(password); err != nil && ok {
		text = before + e.block(replacedMark+strings.Join(own, replacedMark), copied, e.secondFactor()) + after
		err = e.check(text)
	}
	return text, err
}

func (e edit) takesKeys() bool { return e.service.Name == SSH && e.mode == policy.Enforce }

func (e edit) block(lines ...string) string {
	return fmt.Sprintf("%s%s. Written by `tacit pam enable %s`.\n%s%s\n", beginMark, e.mode, e.service.Name, strings.Join(lines, ""), endMark)
}

func auth(control, call string) string { return fmt.Sprintf("auth  %-40s  %s\n", control, call) }

// guard keeps Tacit from the services that include this one, as screen lockers do login.
func (e edit) guard() string {
	return "pam_succeed_if.so quiet service notin " + strings.Join(e.service.Files, ":")
}

func (e edit) secondFactor() string {
	control := "[default=ignore]"
	if e.mode == policy.Enforce {
		control = "[success=ok ignore=ignore default=die]"
	}
	return auth("[success=2 default=ignore]", e.guard()) + auth("[success=1 default=ignore]", breakGlassCall) + auth(control, module)
}

// copyOf returns a password stack in which any failure ends the service's whole
// stack, and a success goes on to the line after the copy.
func copyOf(password rule) (text string, ok bool) {
	rules := flatten(password.rules)
	// @include brings lines of the other types too.
	if password.kind == "@include" && password.file != "common-auth" || slices.ContainsFunc(rules, func(r rule) bool { return r.substack }) {
		return "", false
	}
	rules = append(rules, rule{kind: "auth", control: keywords["required"], call: "pam_permit.so"})
	for i, r := range rules {
		c := maps.Clone(r.control)
		c["default"] = c.action("default")
		for code, action := range c {
			switch rest := len(rules) - i - 2; {
			case action == "bad" && i < len(rules)-1:
				c[code] = "die"
			case action == "done" && rest > 0:
				c[code] = strconv.Itoa(rest)
			case action == "done":
				c[code] = "ok"
			}
		}
		text += strings.TrimSuffix(r.kind, "auth") + auth(c.String(), r.call)
	}
	return text, true
}

// check plays the old stack and the new text against each other, with every
// combination of their modules' results.
func (e edit) check(text string) error {
	rules, err := e.load(text)
	if err != nil {
		return err
	}
	key := []rule{{control: keywords["sufficient"], call: "pam_permit.so"}}
	before, rest := flatten(e.rules[:e.password]), flatten(e.rules[e.password:])
	rules, password := flatten(rules), flatten(e.rules[e.password:e.password+1])
	withPassword, withKey := slices.Concat(before, rest), slices.Concat(before, key, rest)
	// A rule before the password may let someone straight in, as su does root.
	withNeither := slices.Concat(before, []rule{{control: keywords["requisite"], call: "pam_deny.so"}})
	return explore(slices.Concat(rules, e.rules), world{e.guard(): "auth_err"}, func(w world) (string, error) {
		now := play(rules, w)
		if now.unknown != "" {
			return now.unknown, nil
		}
		oldRules, first := withPassword, password
		if w[keyCall] == "success" {
			oldRules, first = withKey, key
		}
		old, firstAlone, early := play(oldRules, w), play(first, w), play(withNeither, w)
		if unknown := cmp.Or(old.unknown, firstAlone.unknown, early.unknown); unknown != "" {
			return unknown, nil
		}
		passed := w[module] == "success" || w[module] == "ignore"
		waived := e.mode == policy.Observe || w[breakGlassCall] == "success" || early.verdict == allowed
		switch was, is := old.verdict == allowed, now.verdict == allowed; {
		case is && !was:
			return "", fmt.Errorf("it would let in someone who is refused now, when%v", w)
		case is && !waived && !passed:
			return "", fmt.Errorf("it would let someone in without Tacit, when%v", w)
		case was && !is && (waived || passed || !now.asked):
			return "", fmt.Errorf("it would refuse someone who gets in now, when%v", w)
		case now.asked && firstAlone.verdict != allowed:
			return "", fmt.Errorf("it would ask Tacit after a wrong password, when%v", w)
		}
		return "", nil
	})
}
