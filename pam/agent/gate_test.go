package agent

import "testing"

func TestOtherAccountsCannotCrowdOutALockerAndALockerCannotRetryForEver(t *testing.T) {
	g, seated := newGate(), func(uid uint32) bool { return uid == 1000 }
	for uid := range uint32(1000) {
		g.enter(100_000+uid/10, seated)
	}
	if g.total != openInAll {
		t.Fatalf("%d are open", g.total)
	}
	tries := 0
	for range 60_000 {
		if leave := g.enter(1000, seated); leave != nil {
			leave()
			tries++
		}
	}
	if tries < burst || tries > 10*burst {
		t.Fatalf("the locker got %d tries", tries)
	}
}
