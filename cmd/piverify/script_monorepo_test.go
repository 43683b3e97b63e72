package main

// The commands of the monorepo group:
//
//	commit                     commits all of the working folder, making it a repository on main if it is none
//	packer pnpm|bun            puts the real package manager on PATH
//	released DIR NAME,NAME...  the list in DIR has these packages in this order, each with its file's true integrity

import (
	"context"
	"crypto/sha512"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/internal/testkit/testtree"
)

func init() {
	commands["commit"], commands["packer"], commands["released"] = cmdCommit, cmdPacker, cmdReleased
}

func cmdCommit(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 0, "commit")
	ts.Check(testtree.CommitAll(context.Background(), ts.MkAbs(".")))
}

func cmdPacker(ts *testscript.TestScript, negate bool, args []string) {
	spec := map[string]string{"pnpm": testtree.PNPM, "bun": testtree.Bun}[strings.Join(args, " ")]
	need(ts, !negate && spec != "", "packer pnpm|bun")
	bin, err := testtree.Packer(context.Background(), spec)
	ts.Check(err)
	ts.Setenv("PATH", bin+string(os.PathListSeparator)+ts.Getenv("PATH"))
}

func cmdReleased(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 2, "released DIR NAME,NAME...")
	entries := gjson.Get(ts.ReadFile(filepath.Join(args[0], gate.ListFile)), "packages")
	if got := textOf(entries.Get("#.name")); got != args[1] {
		ts.Fatalf("the list has %s", got)
	}
	for _, entry := range entries.Array() {
		sum := sha512.Sum512([]byte(ts.ReadFile(filepath.Join(args[0], entry.Get("file").Str))))
		integrity := "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
		tested := lastReport(ts).Get(`packages.#(name=="` + entry.Get("name").Str + `").tarball.integrity`).Str
		if entry.Get("integrity").Str != integrity || entry.Get("verified").Bool() != (tested == integrity) {
			ts.Fatalf("%s is %s, and the report has %q", entry.Raw, integrity, tested)
		}
	}
}
