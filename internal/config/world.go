package config

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config/yamltree"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

func (d *decoder) world(n *node) scenario.World {
	return scenario.World{
		Args:       d.args(n.Get("args")),
		Env:        mapOf(d, n.Get("env"), d.envValue),
		Fixture:    d.fixture(n.Get("fixture")),
		Files:      mapOf(d, n.Get("files"), d.fileContent),
		Branch:     d.branch(n.Get("git")),
		Untrusted:  n.Get("trust") != nil && !d.boolean(n.Get("trust")),
		Settings:   mapOf(d, n.Get("settings"), d.piSetting),
		Companions: listOf(n.Get("companions"), d.companion),
		Bin:        mapOf(d, n.Get("bin"), d.program),
		HTTP:       mapOf(d, n.Get("http"), d.server),
		UI:         d.ui(n.Get("ui")),
		Setup:      listOf(n.Get("setup"), func(item *node) scenario.Command { return scenario.Command{Line: item.Line, Run: d.nonBlank(item)} }),
	}
}

func (d *decoder) args(n *node) []string {
	args := listOf(n, d.text)
	if isScalar(n) && !strings.ContainsAny(n.Text, `"'`) {
		args = strings.Fields(n.Text)
	} else if isScalar(n) {
		d.wrongValue(n, "a list, because no shell reads its quotes")
	}
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains([]string{"--mode", "-p", "--print"}, flag) {
			d.fail(n, flag+" is set by piverify", "use the scenario's `mode` key.")
		}
	}
	return args
}

func (d *decoder) envValue(n *node) string {
	if n.Key == "" || strings.ContainsAny(n.Key, "= \x00") {
		d.fail(n, fmt.Sprintf("%q cannot be a variable's name", n.Key), "write NAME: value.")
	}
	return d.text(n)
}

func (d *decoder) fixture(n *node) string {
	if n == nil {
		return ""
	}
	dir := d.hostPath(d.nonBlank(n))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		d.fail(n, fmt.Sprintf("the fixture %q is not a folder", n.Text), "give its path relative to this file.")
	}
	return dir
}

func (d *decoder) companion(n *node) string {
	spec := d.nonBlank(n)
	if strings.HasPrefix(spec, "npm:") {
		return spec
	}
	if spec = d.hostPath(spec); !fsx.Exists(spec) {
		d.fail(n, fmt.Sprintf("the companion %q does not exist", n.Text), "give a folder or .tgz relative to this file, or npm:NAME.")
	}
	return spec
}

// fileContent takes text as it is, and a map or a list as JSON.
func (d *decoder) fileContent(n *node) string {
	d.sandboxPath(n, n.Key, false)
	if isMap(n) || isList(n) {
		return jsonx.String(n.Value()) + "\n"
	}
	return n.Text
}

var absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:|~[^/])`)

// sandboxPath checks that a path stays in the project or the scenario's HOME.
// The installed package is shared between scenarios, so it is only ever read.
func (d *decoder) sandboxPath(n *node, name string, readOnly bool) string {
	rest := strings.ReplaceAll(name, `\`, "/")
	for _, root := range []string{"~/", "${home}/", "${project}/"} {
		rest = strings.TrimPrefix(rest, root)
	}
	clean := path.Clean(rest)
	if name == "" || absolutePath.MatchString(clean) || clean == ".." || strings.HasPrefix(clean, "../") ||
		(!readOnly && strings.HasPrefix(clean, "${package}")) {
		d.fail(n, fmt.Sprintf("%q is outside the scenario's folders", name), "give a path in the project, or one that starts with ~/.")
	}
	return name
}

func (d *decoder) branch(n *node) string {
	if isMap(n) {
		d.object(n, "git")
		return cmp.Or(d.nonBlank(n.Get("branch")), "main")
	}
	if d.boolean(n) {
		return "main"
	}
	return ""
}

func (d *decoder) piSetting(n *node) any {
	if on, ok := asBool(n); ok && (n.Key == "retry" || n.Key == "compaction") {
		return map[string]any{"enabled": on}
	}
	if n.Key == "packages" {
		d.fail(n, "packages would replace the package under test", "use the scenario's `companions`.")
	}
	return n.Value()
}

func (d *decoder) program(n *node) scenario.Program {
	if n.Key == "" || strings.ContainsAny(n.Key, `/\`) || strings.Trim(n.Key, ".") == "" {
		d.fail(n, fmt.Sprintf("%q is not a program's name", n.Key), "give the name that is looked up on PATH.")
	}
	if isBareWord(n, "absent") || isBareWord(n, "false") || (n.Kind == yamltree.Null && n.Text != "") {
		return scenario.Program{Absent: true}
	}
	if isBareWord(n, "true") || (!isScalar(n) && len(n.Items) == 0) {
		return scenario.Program{Replies: []scenario.ProgramReply{}}
	}
	return scenario.Program{Replies: listOf(n, d.programReply)}
}

func (d *decoder) programReply(n *node) scenario.ProgramReply {
	if isScalar(n) {
		return scenario.ProgramReply{Line: n.Line, Output: n.Text}
	}
	d.object(n, "bin reply")
	d.atMostOne(n, "output", "jsonl")
	return scenario.ProgramReply{
		Line: n.Line, If: d.optionalMatcher(n.Get("if"), fieldsOf(scenario.Bin)),
		Output: d.body(n.Get("output")), Stderr: d.text(n.Get("stderr")), JSONL: nonEmptyListOf(d, n.Get("jsonl"), value),
		Exit: d.integer(n.Get("exit"), 0, 255), Delay: d.duration(n.Get("delay"), "ms"),
		Files: mapOf(d, n.Get("files"), d.fileContent),
	}
}

// body takes text as it is, and a map or a list as JSON.
func (d *decoder) body(n *node) string {
	if isMap(n) || isList(n) {
		return jsonx.String(n.Value())
	}
	return d.text(n)
}

func (d *decoder) server(n *node) []scenario.Route {
	d.variable(n)
	return nonEmptyListOf(d, n, d.route)
}

func (d *decoder) route(n *node) scenario.Route {
	if isScalar(n) {
		return scenario.Route{Line: n.Line, Status: http.StatusOK, Body: n.Text}
	}
	d.object(n, "http reply")
	route := scenario.Route{
		Line: n.Line, If: d.optionalMatcher(n.Get("if"), fieldsOf(scenario.HTTP)),
		Status:  cmp.Or(d.integer(n.Get("status"), 200, 599), http.StatusOK),
		Headers: mapOf(d, n.Get("headers"), d.text),
	}
	if body := d.atMostOne(n, "body", "json"); body != nil && body.Key == "json" {
		route.Body = d.json(body)
	} else {
		route.Body = d.body(body)
	}
	return route
}
