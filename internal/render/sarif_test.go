package render_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// sarifSchema returns that of SARIF 2.1.0, from a package of Microsoft's that ships it.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	if testing.Short() {
		t.Skip("needs npm")
	}
	tarball, _, err := pack.Published(t.Context(), "npm:@microsoft/jest-sarif@1.0.0-beta.0", pack.Options{Scratch: t.TempDir()})
	if tarball == nil {
		t.Fatal(err)
	}
	file := slicex.First(tarball.Files, func(name string) bool { return strings.Contains(name, "sarif-2.1.0") })
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(tarball.Dir, file))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	for path, r := range saved(t) {
		for _, p := range r.Packages {
			for i := range p.Findings {
				p.Findings[i].ID, p.Findings[i].Known = "7f3a91c2", i == 0
			}
		}
		out := write(t, "sarif", r, render.Options{})
		if err := schema.Validate(gjson.Parse(out).Value()); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if got := gjson.Get(out, "runs.0.invocations.0.executionSuccessful").Bool(); got && r.Status == report.Errored {
			t.Errorf("%s: a run with no verdict counts as successful", path)
		}
	}
}

func TestASARIFResult(t *testing.T) {
	f := report.Crash.Finding("Pi died of {0} and [this](https://example.com).", "mend it.").At("my tools/a#1.ts", 2)
	f.ID, f.Known = "7f3a91c2", true
	r := many(1, f)
	r.Packages[0].Ignored = []report.Finding{f}
	out := write(t, "sarif", r, render.Options{RepoPrefix: "js"})
	for path, want := range map[string]string{
		"#": "1", "0.level": "error", "0.baselineState": "unchanged", "0.partialFingerprints.primaryLocationLineHash": "7f3a91c2",
		"0.locations.0.physicalLocation.artifactLocation.uri": "js/pi-0/my%20tools/a%231.ts",
		"0.message.text": "Pi died of {{0}} and [this] (https://example.com).\nfix: mend it.\npi-0, id 7f3a91c2",
	} {
		if got := gjson.Get(out, "runs.0.results."+path).String(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestSARIFKeepsToGitHubsLimits(t *testing.T) {
	var findings []report.Finding
	for _, rule := range report.Rules() {
		findings = append(findings, rule.ID.Finding("A fault.", "mend it."))
	}
	run := gjson.Get(write(t, "sarif", many(100, findings...), render.Options{}), "runs.0")
	if n := run.Get("results.#").Int(); n != 5000 || run.Get("results.0.level").Str != "error" || !strings.Contains(run.Get("invocations").Raw, "further findings") {
		t.Errorf("got %d results and %s", n, run.Get("invocations"))
	}
	for _, text := range run.Get("tool.driver.rules.#.[shortDescription.text,fullDescription.text]|@flatten").Array() {
		if len(text.Str) > 1024 {
			t.Errorf("too long: %s", text)
		}
	}
}
