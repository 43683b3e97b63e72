package npm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/sys/proc"
)

func TestRangeContains(t *testing.T) {
	for _, test := range []struct{ text, in, out string }{
		{"", "0.0.0 9.9.9", "1.0.0-rc.1 nonsense"},
		{"^0.74.0", "0.74.2 v0.74.0", "0.75.0 0.73.9"},
		{"^0.0.3", "0.0.3", "0.0.4"},
		{"~0.0.0", "0.0.9", "0.1.0"},
		{">= 0.74 < 1", "0.74.0 0.99.1", "1.0.0 1.0.0-0"},
		{">1.2", "1.3.0", "1.2.9"},
		{"0.74 - 0.85", "0.85.1", "0.86.0"},
		{"0.74.x || ^1", "0.74.2 1.10.0+build", "0.85.1 2.0.0"},
		{">=1.0.0-rc.1", "1.0.0-rc.2 1.1.0", "1.1.0-rc.2"},
	} {
		r, err := ParseRange(test.text)
		if err != nil {
			t.Fatal(err)
		}
		for _, version := range strings.Fields(test.in + " " + test.out) {
			if want := slices.Contains(strings.Fields(test.in), version); r.Contains(version) != want {
				t.Errorf("%q contains %s: want %t", test.text, version, want)
			}
		}
	}
}

func TestParseRangeRefuses(t *testing.T) {
	for _, text := range []string{"latest", "workspace:*", ">=1, <2", "!=1.0.0", ">=", "1.2.3.4", "=>1", "1 | 2", "99999999999999999999"} {
		if _, err := ParseRange(text); err == nil {
			t.Errorf("ParseRange(%q) gave no error", text)
		}
	}
}

func someRange(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
	version := func() string {
		n := func() string { return pick("0", "1", "2") }
		return pick("", "", "v") + pick(
			"*", "x", n(), n()+".x", n()+"."+n(), n()+"."+n()+".*", n()+".x.x",
			n()+"."+n()+"."+n(), n()+"."+n()+"."+n()+pick("-rc.1", "-0", "+build"))
	}
	term := func() string { return pick("", "=", "<", "<=", ">", ">=", ">= ", "~", "~>", "^", "^ ") + version() }
	alternative := func() string { return pick(term(), term()+" "+term(), version()+" - "+version()) }
	return pick(alternative(), alternative()+pick("||", " || ")+alternative())
}

const oracle = `
const semver = require(require.resolve("semver", {paths: [process.argv[1]]}));
const {ranges, versions} = require(process.argv[2]);
const answer = (range) => versions.map((version) => Number(semver.satisfies(version, range))).join("");
console.log(ranges.map(answer).join("\n"));`

// The oracle is the semver package inside the installed npm.
func TestRangesAgreeWithNpm(t *testing.T) {
	command, err := Find()
	if testing.Short() || err == nil && Script(command) == "" {
		t.Skip("needs the files of npm")
	}
	var ranges, versions []string
	for seed := range 5000 {
		ranges = append(ranges, rapid.Custom(someRange).Example(seed))
	}
	for n := range 4 * 4 * 4 {
		version := string([]byte{'0' + byte(n/16), '.', '0' + byte(n/4%4), '.', '0' + byte(n%4)})
		versions = append(versions, version, version+"-rc.2")
	}
	cases := filepath.Join(t.TempDir(), "cases.json")
	data, _ := json.Marshal(map[string][]string{"ranges": ranges, "versions": versions})
	if err := os.WriteFile(cases, data, 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	result, err := proc.Run(t.Context(), proc.Spec{Path: "node", Args: []string{"-e", oracle, filepath.Dir(Script(command)), cases}, Stdout: &out})
	answers := strings.Fields(out.String())
	if err != nil || len(answers) != len(ranges) {
		t.Fatal(err, result.Output())
	}
	for i, text := range ranges {
		r, err := ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		for j, version := range versions {
			if want := answers[i][j] == '1'; r.Contains(version) != want {
				t.Errorf("%q contains %s: npm says %t", text, version, want)
				break
			}
		}
	}
}
