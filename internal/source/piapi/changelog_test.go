package piapi_test

import (
	"testing"

	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/piapi"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func TestTheEntryForAUse(t *testing.T) {
	breaks := piapi.Breaks("# Changelog\r\n## [3.0.0] - 2026-01-03\r\n### Fixed\r\n- A slow `KeyRing`\r\n" +
		"## [2.0.0] - 2026-01-02\n### Breaking Changes\n- `KeyRing` is gone; see [keys](docs/keys.md) ([#1](https://example.com/1))\n" +
		"- A stream gets a `Script` where it got a `Note`\n- `Shelf.sort()` waits\n" +
		"## 1.0.0\n### Removed\n- The event `door_opens`\n")
	earlier := piapi.Index{"Note": {"title": false}, "Shelf": {"sort": false, "make": false}}
	for use, want := range map[apiuse.Use]string{
		{Owner: "@scope/pi", Member: "KeyRing"}:      "2.0.0 `KeyRing` is gone; see keys (docs/keys.md)",
		{Owner: "typeof Shelf", Member: "sort"}:      "2.0.0 `Shelf.sort()` waits",
		{Owner: "Script", Member: "title"}:           "2.0.0 A stream gets a `Script` where it got a `Note`",
		{Owner: apiuse.Events, Member: "door_opens"}: "1.0.0 The event `door_opens`",
		{Owner: "Shelf", Member: "make"}:             " ",
		{Owner: "Drawer", Member: "sort"}:            " ",
	} {
		if got := slicex.First(breaks, func(b piapi.Break) bool { return b.Concerns(use, earlier) }); got.Version+" "+got.Text != want {
			t.Errorf("%s.%s: got %+v, want %q", use.Owner, use.Member, got, want)
		}
	}
}
