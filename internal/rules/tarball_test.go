package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

func TestTarball(t *testing.T) {
	for name, c := range map[string]struct {
		// fields are those of package.json. A file that starts with - is only in the checkout.
		fields, files string
		// want has, for each finding, its severity and rule, then after a colon a part of its text.
		want []string
	}{
		"sound":            {`"pi": {"extensions": ["./a.ts", "lib/*.ts", "."], "skills": [], "video": "x"}`, "a.ts lib/b.ts", nil},
		"pi is a list":     {`"pi": ["a.ts"]`, "a.ts", []string{"error manifest-invalid:must be an object"}},
		"item is a number": {`"pi": {"skills": [1]}`, "", []string{"error manifest-invalid:only paths"}},
		"misspelt key":     {`"pi": {"extension": ["a.ts"]}`, "a.ts", []string{`warning manifest-invalid:"extensions"`}},
		"paths that leave": {`"pi": {"skills": ["../x", "/x", "C:\\x", "a/../../x"]}`, "", slices.Repeat([]string{"error manifest-invalid:outside"}, 4)},
		"not packed":       {`"pi": {"extensions": ["a.ts"]}, "main": "./a.ts"`, "-a.ts", []string{"error resource-missing:in the checkout but not"}},
		"glob not packed":  {`"pi": {"prompts": ["p/*.md"]}`, "-p/a.md", []string{"error resource-missing:p/a.md is in the checkout"}},
		"wrong case":       {`"pi": {"skills": ["./Skills"]}`, "skills/a/SKILL.md", []string{"error resource-missing:spelt skills"}},
		"built on publish": {`"pi": {"extensions": ["dist/a.js"]}, "scripts": {"prepublishOnly": "npm run build"}`, "", []string{"error resource-missing:prepublishOnly"}},
		"built on install": {`"pi": {"extensions": ["dist/a.js"]}, "scripts": {"postinstall": "tsc"}`, "", nil},
		"folder left out":  {`"private": false`, "extensions/a.ts -extensions/a.test.ts -skills/a/SKILL.md", []string{"warning resource-missing:skills/a/SKILL.md"}},
		"left out on purpose": {
			`"pi": {"skills": ["skills", "!b"]}`, "skills/a/SKILL.md -skills/b/SKILL.md", nil,
		},
		"local dependencies": {
			`"dependencies": {"a": "catalog:", "b": "link:../b", "c": "file:../c", "d": "../d", "e": "file:vendor/e"}, "peerDependencies": {"f": "workspace:^"}`,
			"-vendor/e/package.json", slices.Repeat([]string{"error local-dependency:asks for"}, 6),
		},
		"installable dependencies": {
			`"dependencies": {"a": "~1.0.0", "b": "npm:x@1", "c": "owner/repo", "d": "file:./d.tgz", "e": "file:../e"}, "devDependencies": {"f": "workspace:*"}`,
			"d.tgz node_modules/e/package.json", nil,
		},
		"entries": {
			`"main": "lib", "exports": {".": {"types": "./a.d.ts", "default": "./lib/index.js"}, "./*": "./parts/*.js"}, "bin": {"x": "cli.js"}`,
			"lib/index.js -cli.js", []string{"warning entry-missing:a.d.ts", "warning entry-missing:parts/*.js", "warning entry-missing:cli.js"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range check(packageOf(t, c.fields, c.files)) {
				got = append(got, fmt.Sprintf("%s %s:%s %s", f.Severity, f.Rule, f.Message, f.Fix))
			}
			if !slices.EqualFunc(got, c.want, func(got, want string) bool {
				head, text, _ := strings.Cut(want, ":")
				return strings.HasPrefix(got, head) && strings.Contains(got, text)
			}) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func TestLinesAreThoseOfTheCheckout(t *testing.T) {
	const fields = `"pi": {"skills": ["gone"]}`
	pkg := packageOf(t, fields, "")
	pkg.Authored = packageOf(t, "\n\n"+fields, "").Authored
	if findings := check(pkg); len(findings) != 1 || findings[0].Line != 3 {
		t.Errorf("got %+v, want one finding at line 3", findings)
	}
}

func check(pkg *evidence.Package) []rules.Diagnostic {
	found := rules.Check(&evidence.Set{Packages: []*evidence.Package{pkg}})
	return verdict.DropConsequences(found, func(d rules.Diagnostic) bool { return d.Severity == report.Error })
}

func packageOf(t *testing.T, fields, files string) *evidence.Package {
	t.Helper()
	checkout := t.TempDir()
	write := func(name, content string) {
		path := filepath.Join(checkout, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("package.json", `{"name": "demo", "version": "1.0.0", `+fields+`}`)
	shipped := []string{"package.json"}
	for file := range strings.FieldsSeq(files) {
		name, leftOut := strings.CutPrefix(file, "-")
		if write(name, ""); !leftOut {
			shipped = append(shipped, name)
		}
	}
	manifest, findings, err := pack.ReadManifest(checkout)
	if err != nil || len(findings) > 0 {
		t.Fatal(findings, err)
	}
	slices.Sort(shipped)
	tarball := &pack.Tarball{Files: shipped, Dir: checkout, Manifest: manifest}
	return &evidence.Package{Name: "demo", Contents: inspect.Contents(tarball, checkout), Authored: inspect.Authored(checkout, evidence.ManifestFile)}
}
