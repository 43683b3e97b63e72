package scaffold

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/report"
)

const onlyPacks = "pack: {dir: dist}\n"

func enterWith(t *testing.T, files testtree.Files) configFile {
	t.Helper()
	t.Chdir(testtree.New(t, files))
	file, err := configIn(".")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestWhatTheAuthorWritesMeanwhileIsKept(t *testing.T) {
	for _, written := range []string{"pi: [1.10.0]\n", "pack: {dir: other}\n"} {
		for _, files := range []testtree.Files{{"package.json": "{}"}, {"piverify.yaml": onlyPacks}} {
			file := enterWith(t, files)
			if err := os.WriteFile("piverify.yaml", []byte(written), 0o644); err != nil {
				t.Fatal(err)
			}
			err := file.add([]byte("timeout: 1s\n"))
			if now, _ := os.ReadFile("piverify.yaml"); string(now) != written || !errors.As(err, new(*report.InputError)) {
				t.Errorf("got %q and %v, want %q and a refusal", now, err, written)
			}
		}
	}
}

func TestNoFindingPointsIntoTheDraft(t *testing.T) {
	file := enterWith(t, testtree.Files{"piverify.yaml": onlyPacks})
	result := &report.Report{Packages: []report.Package{{Dir: "packages/a", Findings: []report.Finding{
		{File: "../../piverify.yaml", Line: 1}, {File: "../../piverify.yaml", Line: 2}, {File: "piverify.yaml", Line: 3},
	}}}}
	file.forgetDraftLines(result)
	var lines []int
	for _, finding := range result.Packages[0].Findings {
		lines = append(lines, finding.Line)
	}
	if !slices.Equal(lines, []int{1, 0, 3}) || result.Packages[0].Findings[1].File != "" {
		t.Errorf("got %+v", result.Packages[0].Findings)
	}
}

func TestAMistakeInTheDraftIsNotTheAuthors(t *testing.T) {
	_, err := enterWith(t, testtree.Files{"piverify.yaml": onlyPacks}).draft([]byte("expect: {flags: ['']}\n"))
	if err == nil || errors.As(err, new(*report.InputError)) {
		t.Errorf("got %#v", err)
	}
}
