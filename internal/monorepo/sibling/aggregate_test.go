package sibling_test

import (
	"fmt"
	"testing"

	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
)

func TestLoadGroups(t *testing.T) {
	const apart, together = "[[@x/a b] [b all]]", "[[all @x/a b]]"
	with := func(name, text string, more ...string) files {
		f := pkg("all", "1.0.0", more...)
		f[name] = text
		return f
	}
	for name, tc := range map[string]struct {
		all  files
		want string
	}{
		"ships its folder":       {with("a/index.js", ""), apart},
		"only lies around it":    {with("ab/index.js", ""), together},
		"lists its resources":    {pkg("all", "1.0.0", needs("@x/a", "1"), `"pi": {"skills": ["node_modules/@x/a/skills"]}`), apart},
		"lists its whole scope":  {pkg("all", "1.0.0", needs("@x/a", "1"), `"pi": {"skills": ["node_modules/@x/*/skills"]}`), apart},
		"lists a longer name":    {pkg("all", "1.0.0", needs("@x/a", "1"), `"pi": {"skills": ["node_modules/@x/ab/*"]}`), together},
		"calls its factory":      {with("index.js", `import a, { b } from '@x/a/index.js'`, needs("@x/a", "1")), apart},
		"passes its factory on":  {with("index.js", `export { default } from "@x/a"`, needs("@x/a", "1")), apart},
		"uses it as a library":   {with("index.js", `import { helper } from "@x/a"`, needs("@x/a", "1")), together},
		"takes only types of it": {with("index.js", `import type { T } from "@x/a"`, needs("@x/a", "1")), together},
	} {
		describe := map[string]sibling.Sibling{
			"all":  {Member: &workspace.Member{Dir: "/repo"}, Tarball: packed(t, tc.all)},
			"@x/a": {Member: &workspace.Member{Dir: "/repo/a"}, Tarball: packed(t, pkg("@x/a", "1.0.0"))},
			"b":    {Member: &workspace.Member{Dir: "/repo/b"}, Tarball: packed(t, pkg("b", "1.0.0"))},
		}
		got := fmt.Sprint(sibling.LoadGroups([]string{"all", "@x/a", "b"}, func(name string) sibling.Sibling { return describe[name] }))
		if got != tc.want {
			t.Errorf("%s: groups = %s, want %s", name, got, tc.want)
		}
	}
}
