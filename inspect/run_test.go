package inspect_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

const extension = `export default function (pi) {
  pi.registerCommand("hello", { description: "Greets", handler: () => import("./absent.ts") });
  pi.registerTool({ name: "NAME", label: "Tool", description: "Does nothing", parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });
}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, runtime sandbox.Runtime, name string) (inspect.Package, *sandbox.Install) {
	t.Helper()
	dir := testtree.New(t, testtree.Files{
		"package.json": fmt.Sprintf(`{"name": "pi-%s", "version": "1.0.0", "main": "gone.js", "pi": {"extensions": ["index.ts"]}}`, name),
		"index.ts":     strings.Replace(extension, "NAME", name, 1),
	})
	tarball, _, err := pack.Dir(t.Context(), dir, pack.Options{Scratch: t.TempDir()})
	must(t, err)
	slot, err := sandbox.Claim(t.Context(), "inspect "+name, sandbox.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, slot.Close()) })
	installed, fault, err := slot.Install(t.Context(), sandbox.Source{Name: "pi-" + name, Tarball: tarball.Path}, sandbox.InstallOptions{Runtime: runtime})
	if must(t, err); fault != nil {
		t.Fatal(*fault)
	}
	return inspect.Package{Tarball: tarball, Checkout: dir}, installed
}

func places(findings []report.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, fmt.Sprintf("%s[%s] %s", f.Severity, f.Rule, f.Name))
	}
	return all
}

// The runtime has no DataDir, as one that a caller describes by hand may not.
func TestOnRealPi(t *testing.T) {
	runtime := pi.RuntimeOf(testkit.Pi(t, "1.10.0"))
	runtime.DataDir = ""
	t.Chdir(t.TempDir())
	pkg, first := install(t, runtime, "first")
	_, second := install(t, runtime, "second")

	result, err := inspect.New(pkg).Run(t.Context(), first, inspect.Options{})
	if must(t, err); !result.Loaded || len(result.Tools) != 1 {
		t.Fatalf("got %+v", result)
	}
	clashes, err := inspect.Together(t.Context(), []*sandbox.Install{first, second}, inspect.Options{})
	must(t, err)
	litter, err := os.ReadDir(".")
	must(t, err)
	thrown := func(rule report.RuleID, message string) report.Finding {
		return report.Finding{Rule: rule, Message: message, File: "index.ts", Line: 2}
	}
	for name, c := range map[string]struct{ want, got any }{
		"findings, without the tarball's": {[]string{"error[import-missing] ./absent.ts"}, places(result.Findings)},
		"commands":                        {[]string{"hello"}, result.Inventory.Commands},
		"tool":                            {inspect.Tool{Name: "first", Description: "Does nothing", Parameters: []byte(`{"type":"object","properties":{}}`)}, result.Tools[0]},
		"explains its consequence":        {true, result.Explains(thrown(report.HandlerError, "Cannot find module './absent.ts'"))},
		"explains another error":          {false, result.Explains(thrown(report.HandlerError, "x is not a function"))},
		"explains a missed expectation":   {false, result.Explains(thrown(report.SmokeFailed, "Cannot find module './absent.ts'"))},
		"clashes":                         {[]string{"error[name-clash] hello"}, places(clashes)},
		"files in the working folder":     {0, len(litter)},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
