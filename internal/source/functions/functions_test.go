package functions

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/evanw/esbuild/pkg/api"
)

func list(t *testing.T, name, code string) File {
	t.Helper()
	file, err := List(name, code)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestList(t *testing.T) {
	for code, want := range map[string]string{
		"function a() {}\nasync function* b() {}\nexport default function () {}":             "a:1 b:2 default:3",
		"const a = async <T,>(x: T) => x, b = function () {};\nrun(x => y => 1)":             "a:1 b:1 :2 :2",
		"x = { a() {}, 'b-c': () => 1, get d() { return 1 }, [e]() {}, f: function* () {} }": "a:1 b-c:1 d:1 :1 f:1",
		"class A extends mix(B) {\n#a() {}\ncatch() {}\nstatic if() {}\nb = () => 1 }":       "#a:2 catch:3 if:4 b:5",
		"class A extends lib.mix(B) {}\nclass C extends mix(A)(B) {}":                        "",
		"if (a) {} for (;;) {} while (a) { b() } switch (a) {} try { a() } catch (e) {}":     "",
		"x = a ? b : () => 1": ":1",
		"x = a / b / c + /[)}]\\/=> {/.source + / (a) {/; y = `() {${() => 1}}`; x /= 2": ":1",
		"type F = () => void; interface I { a(): void }\ndeclare function b(): void":     "",
		"enum E { A }\nexport enum F { B }\nnamespace N { export function c() {} }":      "c:3",
		"const f = module => 1; class A { @d m(@p x) {} }":                               "f:1 m:1",
		"\uFEFF/* é😀 */ function a() {}\r\nx = /😀/; function b() { return () => 'é' }\n": "a:1 b:2 :2",
	} {
		var got []string
		for _, f := range list(t, "a.ts", code).Functions {
			got = append(got, fmt.Sprint(f.Name, ":", f.Start[0]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nhas %q, want %q", code, got, want)
		}
	}
	if _, err := List("a.js", "function ("); err == nil {
		t.Error("code that does not parse has a list of functions")
	}
}

func TestCalledPositionsPickOneFunction(t *testing.T) {
	functions := list(t, "a.ts", "const a = () => function b() { c() };\nfunction empty() {\n  // Nothing.\n}").Functions
	for position, want := range map[Position]string{{1, 10}: "a", {1, 35}: "b", {3, 2}: "empty", {4, 0}: "empty", {1, 11}: "", {5, 0}: ""} {
		got := ""
		for _, f := range functions {
			if f.In([]Position{position}) {
				got += f.Name
			}
		}
		if got != want {
			t.Errorf("%v is %q, want %q", position, got, want)
		}
	}
}

func TestDraws(t *testing.T) {
	for code, want := range map[string]bool{
		"ctx.ui.custom<void>(make)": true, "ctx.ui?.setHeader(make)": true, "screen.setWidget('a', ['b'])": true,
		"ctx.ui.notify('a')": false, "response.setHeader('a', 'b'); z.custom(test)": false, "// ctx.ui.setFooter(make)": false,
	} {
		if got := list(t, "a.ts", code).Draws; got != want {
			t.Errorf("%s: draws is %v", code, got)
		}
	}
}

func TestInSources(t *testing.T) {
	for _, test := range []struct{ source, link, want string }{
		{"../src/a.ts", "a.js.map", "src/a.ts:3"},
		{"../src/a.ts", "inline", "src/a.ts:3"},
		{"../src/a.ts", "missing.map", "dist/a.js:1"},
		{"../../elsewhere/a.ts", "a.js.map", "dist/a.js:1"},
		{"webpack://demo/a.ts", "a.js.map", "dist/a.js:1"},
	} {
		built := api.Transform("type T = 1;\n\nfunction a() {}", api.TransformOptions{Loader: api.LoaderTS, Sourcefile: test.source, Sourcemap: api.SourceMapExternal})
		link := strings.Replace(test.link, "inline", "data:application/json;base64,"+base64.StdEncoding.EncodeToString(built.Map), 1)
		code := string(built.Code) + "//# sourceMappingURL=" + link + "\n"
		placed := InSources(fstest.MapFS{"dist/a.js.map": {Data: built.Map}}, "dist/a.js", code, list(t, "a.js", code).Functions)
		if len(placed) != 1 || fmt.Sprint(placed[0].File, ":", placed[0].Start[0]) != test.want {
			t.Errorf("%+v: got %+v", test, placed)
		}
	}
}

func TestBundledDependenciesDoNotCount(t *testing.T) {
	const code = "function helper() {}\nfunction theirs() {}\nfunction ours() {}\n//# sourceMappingURL=a.js.map"
	pkg := fstest.MapFS{"a.js.map": {Data: []byte(`{"version": 3, "sources": ["node_modules/dep/i.js", "src/a.ts"], "mappings": ";AAAA;ACAA,iBAAA"}`)}}
	placed := InSources(pkg, "a.js", code, list(t, "a.js", code).Functions)
	if len(placed) != 1 || placed[0].Name != "ours" || placed[0].File != "src/a.ts" {
		t.Errorf("got %+v", placed)
	}
}
