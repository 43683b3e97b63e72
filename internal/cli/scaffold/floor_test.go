package scaffold

import (
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

var need = &report.NeedsPi{Version: "0.79.1", Because: []report.Use{{Name: "ctx.isProjectTrusted", File: "a\nb.ts", Line: 4}}}

func TestTheNeededPiIsPinnedWhereThePeerRangeAllowsIt(t *testing.T) {
	for _, c := range []struct {
		peers, oldestRun string
		pinned           bool
	}{{"*", "1.10.0", true}, {">=1.10.0", "1.10.0", false}, {">=0.79.1", "0.79.1", false}} {
		manifest := evidence.Manifest(`{"peerDependencies": {"@earendil-works/pi-ai": "` + c.peers + `"}}`)
		if floor := floorOf(report.Package{NeedsPi: need, Runs: []report.Run{{Pi: c.oldestRun}}}, manifest); (floor != nil) != c.pinned {
			t.Errorf("peers %s: got the floor %v", c.peers, floor)
		}
	}
	text := single(member{floor: need, runs: []report.Run{on("1.10.0", report.Inventory{Tools: []string{"a"}})}})
	if pinned := load(t, text, "", false).Pi; !slices.Equal(pinned, []string{"0.79.1", "1.10.0"}) || !strings.Contains(string(text), "ctx.isProjectTrusted") {
		t.Errorf("pinned %q in:\n%s", pinned, text)
	}
}

func TestAFloorIsWithdrawnOnlyIfItAloneFails(t *testing.T) {
	for newest, want := range map[report.Status]bool{report.Passed: true, report.Failed: false} {
		members := []member{{floor: need}}
		result := &report.Report{Packages: []report.Package{{Runs: []report.Run{{Pi: "0.79.1", Status: report.Failed}, {Pi: "1.10.0", Status: newest}}}}}
		if changed := withdrawFloors(members, result); changed != want || (members[0].floor == nil) != want {
			t.Errorf("with the newest Pi %s: changed %t, floor %v", newest, changed, members[0].floor)
		}
	}
}
