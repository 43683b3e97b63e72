package surface

import (
	"fmt"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func listed(changes []report.Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(c.Level, c.Change, c.Noun(), c.Name, c.Detail)))
	}
	return strings.Join(lines, "; ")
}

func TestArguments(t *testing.T) {
	for _, c := range []struct{ old, current, want string }{
		{`{"type":"string","description":"a"}`, `{"type":"string","description":"b"}`, ""},
		{`{"type":"string"}`, `{"type":"number"}`, "major changed argument t.a string → number"},
		{`{"type":"string"}`, `{"type":["string","null"]}`, "minor changed argument t.a string → null or string"},
		{`{"type":"integer"}`, `{"type":"number"}`, "minor changed argument t.a integer → number"},
		{`{}`, `{"type":"string"}`, "major changed argument t.a value → string"},
		{`{"type":"string"}`, `{"enum":["x"]}`, `major changed argument t.a now takes only "x"`},
		{`{"enum":["x"]}`, `{"type":"string"}`, "minor changed argument t.a now takes any string"},
		{`{"anyOf":[{"const":"x","type":"string"},{"const":"y","type":"string"}]}`, `{"enum":["y","x"]}`, ""},
		{`{"enum":["x","y"]}`, `{"enum":["y","z"]}`, `major changed argument t.a no longer takes "x"; minor changed argument t.a also takes "z"`},
		{`{"enum":["x","y"]}`, `{"anyOf":[{"enum":["y"]},{"type":"null"}]}`, `minor changed argument t.a string → null or string; major changed argument t.a no longer takes "x"`},
		{`{"properties":{"b":{}}}`, `{"properties":{"b":{}},"required":["b"]}`, "major changed argument t.a.b now required"},
		{`{"properties":{"b":{}},"required":["b"]}`, `{"properties":{"b":{},"c":{}}}`, "minor changed argument t.a.b now optional; minor added argument t.a.c"},
		{`{"items":{"properties":{"b":{}}}}`, `{"items":{"properties":{"c":{}},"required":["c"]}}`, "major removed argument t.a[].b; major added argument t.a[].c required"},
		{`{"properties":{"b":{}}}`, `{"anyOf":[{"properties":{"b":{}}},{"properties":{"c":{}},"required":["c"]}]}`, "minor added argument t.a.c"},
		{`{"type":"object","properties":{"b":{}}}`, `{"type":"object"}`, ""},
		{`{"type":"string"}`, `{"$ref":"#/$defs/text"}`, ""},
		{`{"$ref":"#/$defs/tree"}`, `{"$ref":"#/$defs/tree"}`, ""},
	} {
		tool := func(a string) []byte {
			return []byte(`{"type":"object","properties":{"a":` + a + `},"$defs":{"text":{"type":"string"},"tree":{"properties":{"child":{"$ref":"#/$defs/tree"}}}}}`)
		}
		if got := listed(compareArguments("t", tool(c.old), tool(c.current))); got != c.want {
			t.Errorf("%s → %s\n got %s\nwant %s", c.old, c.current, got, c.want)
		}
	}
}

func TestManifests(t *testing.T) {
	for _, c := range []struct{ old, current, want string }{
		{`{"exports":{".":"./a.js","./b":"./b.js"}}`, `{"exports":{"import":"./a.js"}}`, "major removed export ./b"},
		{`{"exports":{"./x/b":"./b.js"}}`, `{"exports":{"./x/*":"./*.js"}}`, "minor added export ./x/*"},
		{`{"exports":{".":"./a.js","./b":"./b.js"}}`, `{"exports":{".":"./a.js","./b":null}}`, "major removed export ./b"},
		{`{"main":"a.js"}`, `{"exports":"./b.js"}`, ""},
		{`{"name":"@a/b","bin":"cli.js"}`, `{"bin":{"b":"other.js","c":"c.js"}}`, "minor added program c"},
		{`{"bin":{"b":"b.js"}}`, `{}`, "major removed program b"},
		{`{"scripts":{"test":"a"}}`, `{"scripts":{"postinstall":"node b.js"}}`, "patch added install script postinstall node b.js"},
		{`{"dependencies":{"a":"1","b":"1"}}`, `{"peerDependencies":{"a":"1"},"devDependencies":{"b":"1"}}`, "patch changed dependency a 1 → 1 (peer); patch removed dependency b"},
		{`{"peerDependencies":{"@mariozechner/pi-coding-agent":"*"}}`, `{"peerDependencies":{"@earendil-works/pi-coding-agent":">=1"}}`, "minor changed needs Pi * → >=1"},
		{`{}`, `{"engines":{"node":"*"}}`, ""},
	} {
		if got := listed(Compare(evidence.Offer{Manifest: evidence.Manifest(c.old)}, evidence.Offer{Manifest: evidence.Manifest(c.current)})); got != c.want {
			t.Errorf("%s → %s\n got %s\nwant %s", c.old, c.current, got, c.want)
		}
	}
}

func TestWhatWasObserved(t *testing.T) {
	tool := &evidence.Loaded{Claims: []evidence.Claim{{Kind: evidence.Tools, Name: "a"}}}
	provider := &evidence.Loaded{Claims: []evidence.Claim{{Kind: evidence.Providers, Name: "p"}}, Models: []string{"p/m"}}
	for _, c := range []struct {
		old, current evidence.Offer
		want         string
	}{
		{evidence.Offer{Loaded: tool}, evidence.Offer{Loaded: &evidence.Loaded{}, Ran: map[string][]string{evidence.Tools: {"a"}}}, ""},
		{evidence.Offer{Loaded: provider}, evidence.Offer{Loaded: tool}, "major removed provider p; minor added tool a"},
		{evidence.Offer{}, evidence.Offer{NeedsPi: "0.80.0"}, "minor changed needs Pi's API * → >=0.80.0"},
		{evidence.Offer{APIPartial: true}, evidence.Offer{NeedsPi: "0.80.0"}, ""},
		{evidence.Offer{Size: 100_000}, evidence.Offer{Size: 900_000}, "patch changed size tarball 100 kB → 900 kB"},
		{evidence.Offer{Size: 1000}, evidence.Offer{Size: 9000}, ""},
		{evidence.Offer{Size: 1_000_000}, evidence.Offer{Size: 1_200_000}, ""},
	} {
		if got := listed(Compare(c.old, c.current)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestBump(t *testing.T) {
	for baseline, want := range map[string]string{"1.2.3": "[patch minor major] 2.0.0", "0.2.3": "[patch patch minor] 0.3.0", "0.0.3": "[patch patch patch] 0.0.4"} {
		var got []report.Bump
		for _, level := range bumps {
			got = append(got, Bump(baseline, []report.Change{{Level: level}, {Level: report.Patch}}))
		}
		if got := fmt.Sprint(got, " ", NextBreaking(baseline)); got != want {
			t.Errorf("%s: got %s, want %s", baseline, got, want)
		}
	}
}

func TestPromisesNoBreak(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"1.2.3", "1.9.0"}: true, {"1.2.3", "1.2.3"}: false, {"1.2.3", "1.3.0-rc.1"}: true, {"0.2.3", "0.2.4"}: true,
		{"1.2.3", "2.0.0"}: false, {"1.2.3", "2.0.0-rc.1"}: false, {"0.2.3", "0.3.0"}: false, {"0.0.3", "0.0.4"}: false,
		{"2.0.0-rc.1", "2.0.0"}: false, {"1.2.3", "1.2.2"}: false, {"junk", "1.0.0"}: false,
	} {
		if got := PromisesNoBreak(pair[0], pair[1]); got != want {
			t.Errorf("%v: got %t", pair, got)
		}
	}
}
