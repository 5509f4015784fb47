package lock_test

import (
	"testing"
	"time"

	"github.com/tacit-auth/tacit/core/enginetest"
	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/lock"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

func TestAShadowNeitherLocksNorCostsTrustAndARequiredPluginMustAgree(t *testing.T) {
	owner, shadow := &enginetest.Plugin{Name: "owner"}, &enginetest.Plugin{Name: "shadow", Tuned: fusion.Tuning{Shadow: true, Offset: -1000}}
	judges := []scoring.Judge{{Plugin: owner, Templates: [][]byte{{1}}}, {Plugin: shadow, Templates: [][]byte{{1}}}}
	trusts := func(require ...string) bool {
		var s lock.Stream
		var heard []lock.Heard
		rule := lock.For(1, fusion.Default)
		for range 20 {
			heard = s.Listen(t.Context(), judges, sdk.BrowserCursor, sdk.Events{Mouse: []sdk.MouseEvent{{X: 6, Action: sdk.Up}}})
			if s.Weigh(rule, lock.Pace{Active: time.Second}, heard) != nil {
				t.Fatal("there was an alarm")
			}
		}
		return s.Trusted(rule, heard, false) && s.Meets(require, rule, heard, false)
	}
	if !trusts() || !trusts("owner") || trusts("keystroke") {
		t.Error("trust does not follow the requirement")
	}
	if shadow.Broken.Store(true); !trusts() {
		t.Error("a broken shadow cost the trust")
	}
}
