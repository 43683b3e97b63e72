package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/report"
)

var wrongConfig = fails(&report.InputError{Message: "the config is wrong"})

func contentOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skip(err)
	}
}

func TestExit2LeavesNoEarlierResult(t *testing.T) {
	t.Chdir(t.TempDir())
	const outputs = "--report json=out/r.json --report=junit=r.xml --out release"
	for _, line := range []string{
		outputs, // The config has the mistake.
		outputs + " --format yaml", outputs + " --run (", outputs + " --jobs 0", outputs + " --report json", outputs + " --watch",
		outputs + " --frmat json", "--frmat json " + outputs, "--frmat " + outputs, "-x " + outputs,
		"--jobs many " + outputs, "--strict=maybe " + outputs, outputs + " --pi", "---strict " + outputs,
	} {
		if got := run(outputs, finds()); got.code != 0 || !fsx.Exists("out/r.json") || !fsx.Exists("r.xml") {
			t.Fatalf("the earlier run gave %+v", got)
		}
		testtree.Write(t, ".", testtree.Files{"release/publish-order.json": `{"schemaVersion": 1, "packages": []}`})
		got := run(line, wrongConfig)
		if got.code != 2 || fsx.Exists("out/r.json") || fsx.Exists("r.xml") || fsx.Exists("release/publish-order.json") {
			t.Errorf("%s: a result is left after %+v", line, got)
		}
	}
}

// The renderers' saved reports have every kind of verdict.
func TestEveryFormatIsKnownAsAReport(t *testing.T) {
	saved, _ := filepath.Glob("../render/testdata/*.json")
	if len(saved) == 0 {
		t.Fatal("there is no saved report")
	}
	path := filepath.Join(t.TempDir(), "report")
	for _, file := range saved {
		var result report.Report
		if err := json.Unmarshal([]byte(contentOf(file)), &result); err != nil {
			t.Fatal(err)
		}
		result.Packages = append(result.Packages, report.Package{Status: report.Skipped, Coverage: &report.Coverage{
			Files: []report.FileCoverage{{File: "index.ts", Run: []report.Function{{Name: "a, b", Line: 1}}}},
		}})
		for _, format := range render.Formats() {
			run("--report "+format+"="+path, func(context.Context, piverify.Options) (*report.Report, error) { return &result, nil })
			written := contentOf(path)
			if run("--bogus --report json="+path, nil); written == "" || fsx.Exists(path) {
				t.Errorf("%s as %s is not known as a report:\n%.2000s", file, format, written)
			}
		}
	}
}

func TestOnlyReportsAreRemoved(t *testing.T) {
	files := testtree.Files{
		"README.md":  "# Demo\n\n```\n✓ verified in 1.0 s\n```\n",
		"other.json": `{"schemaVersion": 1, "packages": []}`,
		"other.xml":  "<?xml version=\"1.0\"?>\n<testsuites name=\"vitest\"/>\n",
		"lcov.info":  "TN:\nSF:a.ts\nFN:1,a\nFNF:1\nend_of_record\n",
		"index.html": "<!doctype html>\n<title>Demo</title>\n",
	}
	t.Chdir(testtree.New(t, files))
	for name, content := range files {
		link(t, name, name+".link")
		for _, format := range render.Formats() {
			flags := "--report " + format + "=" + name
			for _, line := range []string{flags + " --bogus", flags + ".link --bogus", "elsewhere " + flags, "list " + flags} {
				if run(line, wrongConfig); contentOf(name) != content {
					t.Fatalf("%s changed the file", line)
				}
			}
		}
	}
}

func TestAReportReplacesNoInput(t *testing.T) {
	files := testtree.Files{
		"repo/package.json":    `{"private": true, "workspaces": ["a"]}`,
		"repo/a/package.json":  `{"name": "pi-a", "version": "1.0.0", "pi": {}}`,
		"repo/a/src/index.ts":  "code",
		"repo/a/piverify.yaml": "baseline: ../../old.tgz\ninclude: ../../more.yaml",
		"more.yaml":            "scenarios: [{name: greets, steps: [{when: Hi}]}]",
		"old.tgz":              "old", "new.tgz": "new", "other.yaml": "timeout: 1s", "shared.md": "shared",
	}
	t.Chdir(testtree.New(t, files))
	link(t, "repo/a/package.json", "into")
	link(t, "../../shared.md", "repo/a/README.md")
	for _, line := range []string{
		"repo/a --report json=repo/a/package.json", "repo/a --report json=repo/a/src/../src/index.ts",
		"repo/a --report json=repo/package.json", "repo/a --report json=into", "repo/a --report json=repo/a/README.md",
		"repo/a --report json=old.tgz", "repo --report json=more.yaml", "new.tgz --report json=new.tgz",
		"new.tgz --baseline old.tgz --report json=old.tgz", "new.tgz --config other.yaml --report json=other.yaml",
		"repo/a --watch --report json=repo/a/package.json", "new.tgz --out o --report json=o/publish-order.json",
	} {
		if got := run(line, finds()); got.code != 2 || !strings.Contains(got.stderr, "--report") {
			t.Errorf("%s: got %+v", line, got)
		}
	}
	for name, content := range files {
		if contentOf(name) != content {
			t.Errorf("%s has changed", name)
		}
	}
	// A report replaces an earlier one in the package, and a file that the run does not read.
	for _, path := range []string{"repo/a/r.json", "repo/a/r.json", "new.tgz"} {
		if got := run("repo/a --report json="+path, finds()); got.code != 0 || !strings.Contains(contentOf(path), "passed") {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestAReportIsPutInPlaceByARename(t *testing.T) {
	t.Chdir(testtree.New(t, testtree.Files{"r.json": "old"}))
	if err := os.Link("r.json", "same-file"); err != nil {
		t.Skip(err)
	}
	if run("ext --report json=r.json", finds()); contentOf("same-file") != "old" || contentOf("r.json") == "old" {
		t.Errorf("the old file has %q, and the report %q", contentOf("same-file"), contentOf("r.json"))
	}
}

func TestAReportIsWrittenThroughALink(t *testing.T) {
	t.Chdir(t.TempDir())
	link(t, "out/real.json", "link.json")
	for range 2 { // At first the link leads nowhere.
		if run("--report json=link.json", finds(crash)); !strings.Contains(contentOf("out/real.json"), `"status": "failed"`) {
			t.Errorf("the link's target has %q", contentOf("out/real.json"))
		}
	}
	if run("--report json=link.json", wrongConfig); contentOf("link.json") != "" {
		t.Error("the earlier report is left")
	}
}
