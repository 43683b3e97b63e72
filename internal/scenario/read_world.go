package scenario

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
)

// World reads a config's `world`.
func (d *Reader) World(n *node) Shared {
	d.Object(n, "world")
	world := d.world(n)
	if slices.Contains(world.Args, "--provider") || slices.Contains(world.Args, "--model") {
		d.Fail(n.Get("args"), "the world cannot select a model", "give a scenario the key `provider`.")
	}
	return Shared{World: world, File: d.Rel, Line: n.Line}
}

func (d *Reader) world(n *node) World {
	return World{
		Args:       d.args(n.Get("args")),
		Env:        yamlread.MapOf(&d.Decoder, n.Get("env"), d.envValue),
		Fixture:    d.fixture(n.Get("fixture")),
		Files:      yamlread.MapOf(&d.Decoder, n.Get("files"), d.fileContent),
		Branch:     d.branch(n.Get("git")),
		NoGit:      n.Get("git") != nil && d.branch(n.Get("git")) == "",
		Untrusted:  n.Get("trust") != nil && !d.Boolean(n.Get("trust")),
		Trusted:    d.Boolean(n.Get("trust")),
		Settings:   yamlread.MapOf(&d.Decoder, n.Get("settings"), d.piSetting),
		Companions: yamlread.ListOf(n.Get("companions"), d.companion),
		Bin:        yamlread.MapOf(&d.Decoder, n.Get("bin"), d.program),
		HTTP:       yamlread.MapOf(&d.Decoder, n.Get("http"), d.server),
		UI:         d.ui(n.Get("ui")),
		Setup:      yamlread.ListOf(n.Get("setup"), func(item *node) Command { return Command{Line: item.Line, Run: d.NonBlank(item)} }),
	}
}

func (d *Reader) args(n *node) []string {
	args := yamlread.ListOf(n, d.Text)
	if n.IsScalar() && !strings.ContainsAny(n.Text, `"'`) {
		args = strings.Fields(n.Text)
	} else if n.IsScalar() {
		d.WrongValue(n, "a list, because no shell reads its quotes")
	}
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains([]string{"--mode", "-p", "--print"}, flag) {
			d.Fail(n, flag+" is set by piverify", "use the scenario's `mode` key.")
		}
	}
	return args
}

func (d *Reader) envValue(n *node) string {
	if n.Key == "" || strings.ContainsAny(n.Key, "= \x00") {
		d.Fail(n, fmt.Sprintf("%q cannot be a variable's name", n.Key), "write NAME: value.")
	}
	return d.Text(n)
}

func (d *Reader) fixture(n *node) string {
	if n == nil {
		return ""
	}
	dir := d.HostPath(d.NonBlank(n))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		d.Fail(n, fmt.Sprintf("the fixture %q is not a folder", n.Text), "give its path relative to this file.")
	}
	return dir
}

func (d *Reader) companion(n *node) string {
	spec := d.NonBlank(n)
	if strings.HasPrefix(spec, "npm:") {
		return spec
	}
	if spec = d.HostPath(spec); !fsx.Exists(spec) {
		d.Fail(n, fmt.Sprintf("the companion %q does not exist", n.Text), "give a folder or .tgz relative to this file, or npm:NAME.")
	}
	return spec
}

// fileContent takes text as it is, and a map or a list as JSON.
func (d *Reader) fileContent(n *node) string {
	d.sandboxPath(n, n.Key, false)
	if n.IsMap() || n.IsList() {
		return jsonx.String(n.Value()) + "\n"
	}
	return n.Text
}

var absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:|~[^/])`)

// sandboxPath checks that a path stays in the project or the scenario's HOME.
// The installed package is shared between scenarios, so it is only ever read.
func (d *Reader) sandboxPath(n *node, name string, readOnly bool) string {
	rest := strings.ReplaceAll(name, `\`, "/")
	for _, root := range []string{"~/", "${home}/", "${project}/"} {
		rest = strings.TrimPrefix(rest, root)
	}
	clean := path.Clean(rest)
	if name == "" || absolutePath.MatchString(clean) || clean == ".." || strings.HasPrefix(clean, "../") ||
		(!readOnly && strings.HasPrefix(clean, "${package}")) {
		d.Fail(n, fmt.Sprintf("%q is outside the scenario's folders", name), "give a path in the project, or one that starts with ~/.")
	}
	return name
}

func (d *Reader) branch(n *node) string {
	if n.IsMap() {
		d.Object(n, "git")
		return cmp.Or(d.NonBlank(n.Get("branch")), "main")
	}
	if d.Boolean(n) {
		return "main"
	}
	return ""
}

func (d *Reader) piSetting(n *node) any {
	if on, ok := yamlread.AsBool(n); ok && (n.Key == "retry" || n.Key == "compaction") {
		return map[string]any{"enabled": on}
	}
	if n.Key == "packages" {
		d.Fail(n, "packages would replace the package under test", "use the scenario's `companions`.")
	}
	return n.Value()
}

func (d *Reader) program(n *node) Program {
	if n.Key == "" || strings.ContainsAny(n.Key, `/\`) || strings.Trim(n.Key, ".") == "" {
		d.Fail(n, fmt.Sprintf("%q is not a program's name", n.Key), "give the name that is looked up on PATH.")
	}
	if n.IsBareWord("absent") || n.IsBareWord("false") || (n.Kind == yamltree.Null && n.Text != "") {
		return Program{Absent: true}
	}
	if n.IsBareWord("true") || (!n.IsScalar() && len(n.Items) == 0) {
		return Program{Replies: []ProgramReply{}}
	}
	return Program{Replies: yamlread.ListOf(n, d.programReply)}
}

func (d *Reader) programReply(n *node) ProgramReply {
	if n.IsScalar() {
		return ProgramReply{Line: n.Line, Output: n.Text}
	}
	if from := computed(d, n, (*Reader).programReply); from != nil {
		return ProgramReply{Line: n.Line, From: from}
	}
	d.Object(n, "bin reply")
	d.AtMostOne(n, "output", "jsonl")
	return ProgramReply{
		Line: n.Line, If: d.optionalMatcher(n.Get("if"), d.fieldsOf(Bin)),
		Output: d.body(n.Get("output")), Stderr: d.Text(n.Get("stderr")), JSONL: yamlread.NonEmptyListOf(&d.Decoder, n.Get("jsonl"), yamlread.Value),
		Exit: d.Integer(n.Get("exit"), 0, 255), Delay: d.Duration(n.Get("delay"), "ms"),
		Files: yamlread.MapOf(&d.Decoder, n.Get("files"), d.fileContent),
	}
}

// body takes text as it is, and a map or a list as JSON.
func (d *Reader) body(n *node) string {
	if n.IsMap() || n.IsList() {
		return jsonx.String(n.Value())
	}
	return d.Text(n)
}
