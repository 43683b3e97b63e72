package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"
)

func manual(t *testing.T) (all string) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		all += string(text)
	}
	return all
}

func newRoot() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).rootCommand() }

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	text, root := manual(t), newRoot()
	for _, command := range append(root.Commands(), root) {
		if command != root && !command.Hidden && !strings.Contains(text, "[`"+command.Name()) {
			t.Errorf("the manual lacks the command %s", command.Name())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !regexp.MustCompile("`--" + flag.Name + "[ `]").MatchString(text) {
				t.Errorf("the manual lacks --%s of %s", flag.Name, command.Name())
			}
		})
	}
}

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	lines := regexp.MustCompile("(?m)(?:^|`)piverify ((?:--|[a-z]+ --)[^`#|\n]*)").FindAllStringSubmatch(manual(t), -1)
	for _, line := range lines {
		args, err := shell.Fields(line[1], func(string) string { return "x" })
		if err != nil {
			t.Fatalf("%s: %v", line[0], err)
		}
		command, args, _ := newRoot().Find(args)
		command.InitDefaultVersionFlag()
		if err := command.ParseFlags(args); err != nil {
			t.Errorf("%s: %v", line[0], err)
		}
	}
	if len(lines) == 0 {
		t.Error("the manual has no command line")
	}
}
