// Package scripts reads the scripts of a package.json, to tell which commands they run.
package scripts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Command is one call of a program.
type Command struct {
	// Script names the script that holds it.
	Script string
	// Words start with the program, and lack quotes and a launcher such as npx.
	Words []string
	// Outputs are the files that its output is redirected to.
	Outputs []string
}

// String returns the command about as it was written.
func (c Command) String() string {
	return strings.Join(append([]string{strings.Join(c.Words, " ")}, c.Outputs...), " > ")
}

// Commands returns what a shell line runs, in order. A call such as `npm run build`
// gives way to the commands of that script and of its pre and post scripts.
func Commands(scripts map[string]string, line string) []Command {
	r := reader{scripts: scripts, seen: map[string]bool{}}
	r.line("", line)
	return r.commands
}

// Of is Commands for the scripts with these names, as far as they exist.
func Of(scripts map[string]string, names ...string) []Command {
	r := reader{scripts: scripts, seen: map[string]bool{}}
	r.run(names)
	return r.commands
}

type reader struct {
	scripts  map[string]string
	seen     map[string]bool
	commands []Command
}

func (r *reader) line(script, line string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil { // it may be written for cmd.exe
		r.command(Command{Script: script, Words: strings.Fields(line)})
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			r.command(commandOf(script, statement))
		}
		return true
	})
}

func commandOf(script string, statement *syntax.Stmt) Command {
	c := Command{Script: script}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			c.Words = append(c.Words, unquoted(word))
		}
	}
	for _, redirect := range statement.Redirs {
		if file := unquoted(redirect.Word); (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut) && file != "/dev/null" {
			c.Outputs = append(c.Outputs, file)
		}
	}
	return c
}

func unquoted(word *syntax.Word) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, word) // into memory
	return strings.NewReplacer(`"`, "", "'", "").Replace(text.String())
}

func (r *reader) command(c Command) {
	if c.Words = withoutLauncher(c.Words); len(c.Words) == 0 {
		return
	}
	called := r.called(c.Words)
	if len(called) == 0 {
		r.commands = append(r.commands, c)
	}
	r.run(called)
}

func (r *reader) run(names []string) {
	for _, name := range names {
		for _, script := range []string{"pre" + name, name, "post" + name} {
			if r.scripts[name] != "" && !r.seen[script] {
				r.seen[script] = true
				r.line(script, r.scripts[script])
			}
		}
	}
}

var packageManagers = []string{"npm", "pnpm", "yarn", "bun"}

func withoutLauncher(words []string) []string {
	switch {
	case len(words) > 0 && slices.Contains([]string{"npx", "pnpx", "bunx", "env", "cross-env", "shx"}, words[0]):
		words = words[1:]
	case len(words) > 1 && slices.Contains(packageManagers, words[0]) && slices.Contains([]string{"exec", "dlx", "x"}, words[1]):
		words = words[2:]
	default:
		return words
	}
	for len(words) > 0 && (isFlag(words[0]) || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	return withoutLauncher(words)
}

// called returns the scripts of this package that a command runs.
func (r *reader) called(words []string) []string {
	program, operands := words[0], slices.DeleteFunc(slices.Clone(words[1:]), isFlag)
	switch {
	case slices.Contains([]string{"run-s", "run-p", "npm-run-all"}, program):
	case program == "node" && slices.Contains(words, "--run"):
	case !slices.Contains(packageManagers, program) || slices.ContainsFunc(words, selectsPackages) || len(operands) == 0:
		return nil
	case len(operands) > 1 && (operands[0] == "run" || operands[0] == "run-script"):
		operands = operands[1:2]
	case program == "npm" && operands[0] != "test", program == "bun" && (operands[0] == "build" || operands[0] == "test"):
		return nil // the tool's own commands
	default:
		operands = operands[:1]
	}
	var names []string
	for _, pattern := range operands {
		for _, name := range slices.Sorted(maps.Keys(r.scripts)) {
			if matches, _ := path.Match(pattern, name); matches {
				names = append(names, name)
			}
		}
	}
	return names
}

// selectsPackages reports whether a word points a package manager at other packages than the current one.
func selectsPackages(word string) bool {
	flag, _, _ := strings.Cut(word, "=")
	return slices.Contains([]string{
		"-w", "-ws", "--workspace", "--workspaces", "--workspace-root", "-r", "--recursive", "-F", "--filter", "-C", "--dir", "--prefix", "--cwd", "-T",
		"workspace", "workspaces", // Yarn's subcommands
	}, flag)
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

// SpansPackages reports whether the command has a package manager or a task runner work on other packages of a monorepo.
func (c Command) SpansPackages() bool {
	return slices.Contains([]string{"turbo", "nx", "lerna", "wireit"}, c.Words[0]) ||
		slices.Contains(packageManagers, c.Words[0]) && slices.ContainsFunc(c.Words, selectsPackages)
}
