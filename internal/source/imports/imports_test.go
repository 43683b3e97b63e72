package imports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/source/skill"
)

var host = imports.Host{Modules: map[string][]string{
	"@pi/pi-ai": {"complete", "Type"}, "typebox": {"Type"},
}}

// TestWalk walks each archive in testdata from its index file. The archive's
// comment lists the faults, dependencies and assets that the graph must have.
func TestWalk(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for line := range strings.Lines(string(archive.Comment)) {
				if !strings.HasPrefix(line, "#") {
					want = append(want, strings.TrimSpace(line))
				}
			}
			graph := new(imports.Walker).Walk(install(t, archive), []imports.Entry{{File: archive.Files[0].Name}}, host)
			if !strings.HasPrefix(filepath.Base(file), "names") {
				graph.Undefined = nil // The others leave out the imports that they are not about.
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), describe(graph)); diff != "" {
				t.Errorf("graph (-want +got):\n%s", diff)
			}
		})
	}
}

func TestALoadedEntryDisprovesItsEagerFaultsOnly(t *testing.T) {
	root := install(t, txtar.Parse([]byte("-- index.ts --\nimport 'eager'\nexport default () => import('lazy')\n")))
	got := describe(new(imports.Walker).Walk(root, []imports.Entry{{File: "index.ts", Loaded: true}}, host))
	if diff := cmp.Diff([]string{"index.ts:2 not-found lazy"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestALoadedEntryShowsThatItsEagerNamesExist(t *testing.T) {
	root := install(t, txtar.Parse([]byte("-- index.ts --\neager();\nexport default () => lazy(eager)\n")))
	got := describe(new(imports.Walker).Walk(root, []imports.Entry{{File: "index.ts", Loaded: true}}, host))
	if diff := cmp.Diff([]string{"index.ts:2 undefined lazy"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAliasesHideSubpathsAndCanBeResolved(t *testing.T) {
	root := install(t, txtar.Parse([]byte(`-- index.ts --
import "typebox/error";
import.meta.resolve("@pi/pi-ai");
-- node_modules/typebox/package.json --
{"name": "typebox", "exports": {"./error": "./error.js"}}
-- node_modules/typebox/error.js --
`)))
	for aliased, want := range map[bool][]string{
		true:  {"index.ts:1 not-supplied typebox/error"},
		false: {"index.ts:1 depends typebox", "index.ts:2 unmapped @pi/pi-ai"},
	} {
		graph := new(imports.Walker).Walk(root, []imports.Entry{{File: "index.ts"}}, imports.Host{Modules: host.Modules, Aliased: aliased})
		if diff := cmp.Diff(want, describe(graph)); diff != "" {
			t.Errorf("aliased %v:\n%s", aliased, diff)
		}
	}
}

func TestBunRunsAWorkerInTypeScript(t *testing.T) {
	root := install(t, txtar.Parse([]byte(`-- index.ts --
new Worker(new URL("./worker.ts", import.meta.url));
spawn("node", [fileURLToPath(new URL("./child.ts", import.meta.url))]);
-- worker.ts --
-- child.ts --
`)))
	for bun, want := range map[bool][]string{true: {"child.ts"}, false: {"child.ts", "worker.ts"}} {
		var got []string
		for _, fault := range new(imports.Walker).Walk(root, []imports.Entry{{File: "index.ts"}}, imports.Host{RunsTypeScript: bun}).Faults {
			got = append(got, fault.Specifier)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("Bun %v: got %q, want %q", bun, got, want)
		}
	}
}

func TestScriptsRunWithoutPi(t *testing.T) {
	root := install(t, txtar.Parse([]byte(`-- run.js --
import "ms";
import "typebox";
import "./lib";
-- lib.js --
import "./gone.js";
-- run.ts --
import "./lib";
import "typebox";
`)))
	for script, want := range map[skill.Script][]string{
		{File: "run.js"}:                 {"run.js:1 not-found ms", "run.js:2 unmapped typebox", "run.js:3 needs-jiti ./lib lib.js"},
		{File: "run.js", Installs: true}: {"run.js:3 needs-jiti ./lib lib.js"},
		{File: "run.ts"}:                 {"run.ts:0 needs-compiler run.ts"},
		{File: "run.ts", Tsx: true}:      {"lib.js:1 not-found ./gone.js", "run.ts:2 unmapped typebox"},
	} {
		graph := new(imports.Walker).Walk(root, nil, host, script)
		if diff := cmp.Diff(want, describe(graph)); diff != "" || !graph.Faults[0].InScript {
			t.Errorf("%+v: %+v\n%s", script, graph.Faults, diff)
		}
	}
}

func TestAScriptThatInstallsItsOwnModules(t *testing.T) {
	retry := func(repair, name string) string {
		return fmt.Sprintf("try { require(%q) } catch { %s; require(%[1]q) }", name, repair)
	}
	const declared = `execFileSync("npm", ["install", "--silent"], { cwd: __dirname })`
	for code, works := range map[string]bool{
		retry(declared, "ms"):                                     true,
		retry(declared, "undeclared"):                             false,
		retry(`execSync("npm i other")`, "other"):                 true,
		retry("execSync(`npm add ${name}`)", "other"):             true,
		retry(`spawnSync(win ? "npm.cmd" : "npm", ["ci"])`, "ms"): true,
		retry(`require("./setup.cjs")()`, "ms"):                   true,
		retry(`execSync("npm install -g ms")`, "ms"):              false,
		retry(`execSync("npm test")`, "ms"):                       false,
		retry(`console.error("npm install")`, "ms"):               false,
		declared + `; import("./main.mjs")`:                       true,
		declared + `; require("./gone.js")`:                       false,
		`import "./main.mjs"; ` + declared:                        false,
	} {
		root := install(t, txtar.Parse([]byte("-- s/run.js --\n"+code+`
-- s/package.json --
{"dependencies": {"ms": "2"}}
-- s/main.mjs --
import "ms";
-- s/setup.cjs --
const npm = "npm";
module.exports = () => require("node:child_process").execFileSync(npm, ["install"]);
`)))
		if graph := new(imports.Walker).Walk(root, nil, host, skill.Script{File: "s/run.js"}); (len(graph.Faults) == 0) != works {
			t.Errorf("%s: got %+v", code, graph.Faults)
		}
	}
}

func TestAHugeFileIsListedAsUnread(t *testing.T) {
	root := install(t, &txtar.Archive{Files: []txtar.File{{Name: "index.js", Data: []byte(strings.Repeat("f();\n", 1<<20))}}})
	graph := new(imports.Walker).Walk(root, []imports.Entry{{File: "index.js"}}, host)
	if !slices.Equal(graph.Unread, []string{"index.js"}) {
		t.Errorf("unread = %v", graph.Unread)
	}
}

// BenchmarkWalk walks 100 files of 150 functions each, as for three Pi versions.
func BenchmarkWalk(b *testing.B) {
	archive := &txtar.Archive{}
	for i := range 100 {
		code := fmt.Sprintf("import './m%d.ts';\nimport { complete } from '@pi/pi-ai';\n", (i+1)%100)
		for j := range 150 {
			code += fmt.Sprintf("export function f%d(x: number): string { return complete(x * %d) + `${x}`; }\n", j, i)
		}
		archive.Files = append(archive.Files, txtar.File{Name: fmt.Sprintf("m%d.ts", i), Data: []byte(code)})
	}
	root := install(b, archive)
	for b.Loop() {
		var walker imports.Walker
		for range 3 {
			if graph := walker.Walk(root, []imports.Entry{{File: "m0.ts"}}, host); len(graph.Files) != 100 {
				b.Fatalf("reached %d files", len(graph.Files))
			}
		}
	}
}

func install(t testing.TB, archive *txtar.Archive) string {
	root := filepath.Join(t.TempDir(), "node_modules", "demo")
	files := append([]txtar.File{{Name: "package.json", Data: []byte(`{"name": "demo", "type": "module"}`)}}, archive.Files...)
	for _, file := range files {
		path := filepath.Join(root, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, file.Data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func describe(graph *imports.Graph) []string {
	problems := []string{"not-found", "wrong-case", "not-supplied", "unmapped", "needs-jiti", "needs-compiler", "bad-syntax", "missing-export"}
	var lines []string
	add := func(site imports.Site, words ...string) {
		lines = append(lines, fmt.Sprintf("%s:%d %s", site.File, site.Line, strings.Join(strings.Fields(strings.Join(words, " ")), " ")))
	}
	flag := func(on bool, word string) string { return map[bool]string{true: word}[on] }
	for _, f := range graph.Faults {
		add(f.Site, problems[f.Problem], f.Specifier, f.Name, flag(f.Problem != imports.BadSyntax, f.Detail), f.Via, flag(f.Doubtful, "doubtful"))
	}
	for _, d := range graph.Dependencies {
		add(d.Site, "depends", d.Name)
	}
	for _, a := range graph.Assets {
		if !graph.Files[a.Path] && a.Path != "." && a.Path != "src" {
			add(a.Site, "asset", a.Path, flag(a.Read, "read"), flag(a.Optional, "optional"), flag(a.Made, "made"), flag(a.Guarded, "guarded"))
		}
	}
	for _, u := range graph.Undefined {
		add(u.Site, "undefined", u.Name, u.Meant, flag(u.Handler != "", "in "+u.Handler))
	}
	for _, f := range graph.Windows {
		add(imports.Site{File: f.File, Line: f.Line}, "windows", string(f.Kind), f.Program)
	}
	for _, file := range graph.Unread {
		add(imports.Site{File: file}, "unread")
	}
	slices.Sort(lines)
	return lines
}
