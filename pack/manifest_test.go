package pack_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

func readManifest(t *testing.T, text string) (*pack.Manifest, []report.Finding) {
	t.Helper()
	manifest, findings, err := pack.ReadManifest(testtree.New(t, testtree.Files{"package.json": text}))
	if err != nil {
		t.Fatal(err)
	}
	return manifest, findings
}

const sample = `
{
  "name": "shadowed", "Name": "another key",
  "pi": {"extensions": ["./old.ts"]},
  "name": "pi-demo",
  "private": "false",
  "dependencies": {"a.b": "1", "odd": 2},
  "pi":
    {"extensions": [
      "./a.ts",
      "./b.ts"]}
}`

func TestManifestIsReadAsJavaScriptWould(t *testing.T) {
	for name, text := range map[string]string{"plain": sample, "from Windows": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		t.Run(name, func(t *testing.T) {
			m, _ := readManifest(t, text)
			if m.Name != "pi-demo" || !m.Private || len(m.Dependencies) != 1 || m.Dependencies["a.b"] != "1" {
				t.Errorf("manifest = %+v", m)
			}
			if got := gjson.GetBytes(m.Raw, "pi.extensions.0").Str; got != "./a.ts" || !gjson.ValidBytes(m.Raw) {
				t.Errorf("Raw gives %q:\n%s", got, m.Raw)
			}
			for path, want := range map[string]int{
				"name": 5, "dependencies/a.b": 7, "pi": 8, "pi/extensions/1": 11, "pi/extensions/7": 9, "name/x": 5, "absent": 0,
			} {
				if got := m.Line(strings.Split(path, "/")...); got != want {
					t.Errorf("Line(%s) = %d, want %d", path, got, want)
				}
			}
		})
	}
}

func TestBrokenManifestNamesTheLineToEdit(t *testing.T) {
	for _, tc := range []struct {
		text, cause string
		line        int
	}{
		{"{\n\"a\": 1,\n\n}", "comma follows", 2},
		{"{\n\"a\": \"x\"\n\"b\": 2}", "comma is missing", 2},
		{"{\n\"a\": []\n\"b\": 2}", "comma is missing", 2},
		{"{\n\"a\": 1,\n// note\n\"b\": 2}", "comment", 3},
		{"{\n<<<<<<< HEAD\n}", "merge conflict", 2},
		{"{\n“a”: 1}", "typographic", 2},
		{"{\n'a': 1}", "invalid character", 2},
		{"{\n\"a\": 1", "unexpected end", 2},
		{"\xff\xfe{\x00}\x00", "UTF-16", 1},
		{" \n", "empty", 1},
		{"[]", "object", 1},
		{strings.Repeat("[", 20_000), "depth", 1},
	} {
		m, findings := readManifest(t, tc.text)
		if m != nil || len(findings) != 1 {
			t.Fatalf("%.30q gave %v, %v", tc.text, m, findings)
		}
		if f := findings[0]; f.Rule != report.ManifestInvalid || f.File != "package.json" || f.Line != tc.line || !strings.Contains(f.Message, tc.cause) {
			t.Errorf("%.30q gave %+v, want %q at line %d", tc.text, f, tc.cause, tc.line)
		}
	}
}

func TestMissingManifestIsTheCallersMistake(t *testing.T) {
	_, _, err := pack.ReadManifest(t.TempDir())
	wantInputError(t, err, "no package.json")
}

func TestHugeManifestIsRefused(t *testing.T) {
	_, _, err := pack.ReadManifest(testtree.New(t, testtree.Files{"package.json": strings.Repeat(" ", pack.MaxManifestSize) + "{}"}))
	wantMachineError(t, err, "limit of 4 MiB")
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	var input *report.InputError
	if !errors.As(err, &input) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want an InputError with %q", err, text)
	}
}

func wantMachineError(t *testing.T, err error, text string) {
	t.Helper()
	var input *report.InputError
	if err == nil || errors.As(err, &input) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want a plain error with %q", err, text)
	}
}
