package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit"
)

// blocksOf returns the code blocks of a page that are in a language.
func blocksOf(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(contentOf(t, "../..", page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheGuide(t *testing.T) {
	t.Parallel()
	const page = "docs/guide.md"
	code := blocksOf(t, page, "ts")
	dir := filepath.Join(filesIn(t, "-- shout/package.json --\n"+blocksOf(t, page, "json")[0]+"-- shout/index.ts --\n"+code[0]), "shout")
	term := inTerminal(t, dir, "exec piverify --watch --pi 1.10.0", noTour+"=")
	term.await(strings.ReplaceAll(blocksOf(t, page, "text")[0], "\n", "\r\n"))
	term.await(waiting)

	lines := strings.SplitAfter(code[0], "\n")
	lines[4] = code[1]
	// Pi refuses a line that is typed while it starts, and this says when that is over.
	lines[0] += `pi.on("session_start", (_event, ctx) => ctx.ui.setFooter(() => ({ render: () => ["shout ready"], invalidate() {} })));` + "\n"
	save(t, dir, "index.ts", strings.Join(lines, ""))
	term.await("✓ verified")
	term.Stop()

	term = inTerminal(t, dir, "piverify init --pi 1.10.0 && exec piverify try --record shouts")
	term.await("shout ready")
	term.enter("/shout hello", "HELLO")
	term.press(ctrlD, `Added "shouts"`)
	term.expect(contentOf(t, dir, "piverify.yaml"), blocksOf(t, page, "yaml")[:1], nil)

	registry := testkit.Registry(t)
	release := strings.Replace(blocksOf(t, page, "sh")[2], "--out", "--pi 1.10.0 --out", 1)
	term = inTerminal(t, dir, "set -e\n"+release, "npm_config_registry="+registry.URL, "npm_config_dry_run=true")
	if term.await("+ pi-shout@1.0.0"); !fsx.Exists(filepath.Join(dir, "../release/publish-order.json")) {
		t.Error("nothing was released")
	}
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	t.Parallel()
	term := inTerminal(t, fsx.Real("../.."), "exec piverify examples/clock --pi 1.10.0", noTour+"=")
	// The README cuts a long line short.
	for part := range strings.SplitSeq(blocksOf(t, "README.md", "text")[0], " …") {
		term.await(strings.ReplaceAll(part, "\n", "\r\n"))
	}
}
