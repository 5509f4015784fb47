package main

import (
	"strings"
	"testing"
)

func TestRebuildingOneSectionKeepsTheOthers(t *testing.T) {
	page := withSection(withSection("", "swipe", "## Swipe\n\nkept"), "mouse", "## Mouse\n\nstale")
	got := withSection(page, "mouse", "## Mouse\n\nfresh")
	if want := strings.Replace(page, "stale", "fresh", 1); got != want || !strings.HasSuffix(got, "## Swipe\n\nkept\n") {
		t.Errorf("the page is\n%s\nand should be\n%s", got, want)
	}
}
