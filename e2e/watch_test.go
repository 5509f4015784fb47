package e2e

import (
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/plugins/mouse/mousetest"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// browse has a generated person click about an application's page until done.
func (b *tab) browse(person *mousetest.Person, seed uint64, done func() bool) {
	b.t.Helper()
	eventually(b.t, "enough browsing", func() bool {
		seed++
		m := newMouse(b, 0, false)
		for _, e := range person.Click(sdk.MouseEvent{X: 450, Y: 275}, mousetest.Targets(seed, 25)) {
			m.send(e)
		}
		b.MustEval(`() => document.dispatchEvent(new Event("visibilitychange"))`) // tacit.js then sends what it holds
		return done()
	})
}

// The people are generated, so this shows the plumbing and no accuracy.
func TestTacitJSLearnsTheOwnersBrowsingAndDropsTheSessionForSomeoneElses(t *testing.T) {
	t.Parallel()
	c, b := startCompany(t, `name_claim = "preferred_username"`), newTab(t)
	invitation := c.invite("ann")
	b.open(invitation).click("#sign-in").signInUpstream("ann", "#password").see("#agree")
	codes := b.setUp(invitation, b.appCode)
	b.open(c.nodeApp+"/admin").submitCode(codes[0]).wantClaims("acr", confirmed)

	b.browse(mousetest.NewPerson(1), 100, func() bool { return strings.Contains(c.admin("user", "show", "ann"), "mouse, complete") })
	b.open(c.nodeApp+"/introspect").wantClaims("acr", confirmed, "logouts", "0")
	b.MustEval(`() => document.addEventListener("tacit:dropped", () => { document.title = "dropped" })`)
	b.browse(mousetest.NewPerson(2), 200, func() bool { return b.ask(`() => document.title`) == "dropped" })

	b.MustReload()
	b.wantClaims("active", "true", "acr", basic, "logouts", "1")
	b.open(c.nodeApp+"/admin").wantText("#why", "stopped looking like yours")
	b.look("alarmed")
	b.submitCode(codes[1]).wantClaims("acr", confirmed)
}
