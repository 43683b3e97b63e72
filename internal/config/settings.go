package config

import (
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/netguard"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// apply reads the given keys of n into p, over what p already has.
func (d *decoder) apply(p *Package, n *node, keys []string) {
	for _, item := range d.Pairs(n) {
		// A key with no value is a block whose lines are all commented out.
		if slices.Contains(keys, item.Key) && item.Kind != yamltree.Null {
			d.setting(p, item)
		}
	}
	if include := n.Get("include"); include != nil && include.Kind != yamltree.Null && slices.Contains(keys, include.Key) {
		d.include(p, include)
	}
}

func (d *decoder) addWorld(p *Package, settings *node) {
	if n := settings.Get("world"); n != nil && n.Kind != yamltree.Null {
		p.World = p.World.With(d.playbook.World(n))
	}
}

func (d *decoder) setting(p *Package, n *node) {
	switch n.Key {
	case "pi":
		p.Pi, p.PiAt = slices.Concat(yamlread.ListOf(n, d.piVersions)...), Place{d.Path, n.Line}
	case "advisory":
		p.Advisory, p.AdvisoryAt = slices.Concat(yamlread.ListOf(n, d.piVersions)...), Place{d.Path, n.Line}
	case "timeout":
		p.Timeout = d.Timeout(n)
	case "rules":
		d.rules(p, n)
	case "ignore":
		p.Ignore = append(p.Ignore, yamlread.ListOf(n, d.ignore)...)
	case "tour":
		p.Tour = d.tour(n)
	case "exercise":
		p.Exercise = d.exercise(n)
	case "baseline":
		p.Baseline, p.BaselineAt = d.baseline(n), Place{d.Path, n.Line}
	case "route":
		p.Route = d.Choice(n, "npm", "git")
	case "pack":
		p.Pack = d.pack(n)
	case "plugin":
		if d.Object(n, "plugin"); n.Get("config") != nil {
			p.Plugin.Config = n.Get("config").Value()
		}
	case "sandbox":
		p.Sandbox = d.sandbox(n)
	case "live":
		p.Live = d.live(n)
	case "expect":
		p.Expect = d.expectedContents(n)
	case "guards":
		p.guards = d.playbook.Guards(n)
	case "scenarios":
		p.scenarios = d.playbook.Scenarios(n)
	}
}

var versionTag = regexp.MustCompile(`^[vV]\d`)

func (d *decoder) piVersions(n *node) []string {
	var specs []string
	for spec := range strings.SplitSeq(d.NonBlank(n), ",") {
		switch spec = strings.TrimSpace(spec); {
		case spec == "":
			continue
		case versionTag.MatchString(spec):
			spec = spec[1:]
		case strings.ContainsAny(spec, `/\`):
			spec = d.userPath(n, spec)
		}
		specs = append(specs, spec)
	}
	return specs
}

func (d *decoder) baseline(n *node) string {
	if on, ok := yamlread.AsBool(n); ok {
		return map[bool]string{true: "latest"}[on]
	}
	spec := strings.TrimSpace(d.NonBlank(n))
	if IsPath(spec) {
		return d.userPath(n, spec)
	}
	return spec
}

// IsPath reports whether a baseline is a tarball or a folder, and not a commit, a version or a dist-tag.
func IsPath(baseline string) bool {
	_, isRef := GitRef(baseline)
	return !isRef && (strings.ContainsAny(baseline, `/\`) || strings.HasPrefix(baseline, ".") || pack.IsArchive(baseline))
}

// GitRef returns the ref of a baseline that is a commit.
func GitRef(baseline string) (ref string, isRef bool) { return strings.CutPrefix(baseline, "git:") }

// userPath is HostPath with "~" standing for the real HOME.
func (d *decoder) userPath(n *node, path string) string {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return d.HostPath(path)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		d.Fail(n, "~ stands for the home folder, and "+err.Error(), "write the whole path.")
	}
	return filepath.Join(home, path[1:])
}

func (d *decoder) rules(p *Package, n *node) {
	if p.Rules == nil {
		p.Rules = map[report.RuleID]string{}
	}
	for _, item := range d.Pairs(n) {
		level := "off"
		if item.IsBareWord("warn") {
			level = "warning"
		} else if on, ok := yamlread.AsBool(item); on || !ok {
			level = d.Choice(item, "off", "warning", "error")
		}
		p.Rules[d.ruleID(item, item.Key)] = level
	}
}

func (d *decoder) ruleID(n *node, id string) report.RuleID {
	if _, known := report.RuleID(id).Rule(); !known {
		var ids []string
		for _, rule := range report.Rules() {
			ids = append(ids, string(rule.ID))
		}
		fix := "`piverify explain` lists the rules."
		if meant, ok := suggest.Closest(id, ids); ok {
			fix = fmt.Sprintf("did you mean %q?", meant)
		}
		d.Fail(n, fmt.Sprintf("there is no rule %q", id), fix)
	}
	return report.RuleID(id)
}

func (d *decoder) ignore(n *node) Ignore {
	d.Object(n, "ignore")
	if n.Get("id") == nil {
		d.OneOf(n, "an ignore", "rule", "id")
	}
	if n.Get("reason") == nil {
		d.Fail(n, "an ignore needs a reason", "add `reason:` and say why the finding does not apply.")
	}
	ignore := Ignore{
		ID: strings.ToLower(d.NonBlank(n.Get("id"))), File: d.glob(n.Get("file")), Name: d.NonBlank(n.Get("name")),
		Reason: d.NonBlank(n.Get("reason")), In: d.Rel, Line: n.Line,
	}
	if ignore.ID != "" && !findingID.MatchString(ignore.ID) {
		d.Fail(n.Get("id"), fmt.Sprintf("%q is not the id of a finding", ignore.ID), "copy the eight characters after `id` in the report. A rule's name goes under `rule`.")
	}
	if rule := n.Get("rule"); rule != nil {
		ignore.Rule = d.ruleID(rule, d.NonBlank(rule))
	}
	return ignore
}

var findingID = regexp.MustCompile(`^[0-9a-f]{8}$`)

func (d *decoder) glob(n *node) string {
	glob := strings.TrimPrefix(d.NonBlank(n), "./")
	if !doublestar.ValidatePattern(glob) {
		d.Fail(n, fmt.Sprintf("%q is not a valid glob", glob), "close its brackets and braces.")
	}
	return glob
}

func (d *decoder) exercise(n *node) Exercise {
	if n.IsScalar() {
		return Exercise{On: d.Boolean(n)}
	}
	d.Object(n, "exercise")
	return Exercise{On: true, Skip: yamlread.ListOf(n.Get("skip"), d.skip)}
}

func (d *decoder) tour(n *node) Tour {
	if n.IsScalar() {
		return Tour{Off: !d.Boolean(n)}
	}
	d.Object(n, "tour")
	return Tour{Steps: d.Integer(n.Get("steps"), 1, yamlread.MaxCount), Budget: d.Timeout(n.Get("budget")), Skip: yamlread.ListOf(n.Get("skip"), d.skip)}
}

func (d *decoder) skip(n *node) evidence.Skip {
	return evidence.Skip{Name: d.NonBlank(n), File: d.Rel, Line: n.Line}
}

func (d *decoder) pack(n *node) Pack {
	if n.IsScalar() {
		return Pack{Command: d.NonBlank(n)}
	}
	d.Object(n, "pack")
	return Pack{Command: d.NonBlank(n.Get("command")), Dir: d.NonBlank(n.Get("dir"))}
}

func (d *decoder) sandbox(n *node) Sandbox {
	d.Object(n, "sandbox")
	sandbox := Sandbox{
		Env:  yamlread.ListOf(n.Get("env"), d.passedVariable),
		Read: yamlread.ListOf(n.Get("read"), func(item *node) string { return d.userPath(item, d.NonBlank(item)) }),
	}
	if anyHost, ok := yamlread.AsBool(n.Get("network")); ok {
		sandbox.AnyHost = anyHost
	} else {
		sandbox.Hosts = yamlread.ListOf(n.Get("network"), d.host)
	}
	return sandbox
}

func (d *decoder) passedVariable(n *node) string {
	name := strings.TrimSpace(n.Text)
	if !yamlread.VariableName.MatchString(name) {
		// The text may hold a secret, so it is not shown.
		d.Fail(n, "env lists the names of variables to pass through, and this is not a name",
			"give the name alone; a scenario's `env` sets values.")
	}
	return name
}

// host reads a grant of the network: a host with an optional port, or a Unix socket.
func (d *decoder) host(n *node) string {
	grant := strings.TrimSpace(d.NonBlank(n))
	if socket, found := strings.CutPrefix(grant, netguard.SocketPrefix); found {
		if !strings.HasPrefix(socket, "/") && !strings.HasPrefix(socket, "~/") {
			d.Fail(n, "a Unix socket needs its whole path", "write it as in unix:/var/run/docker.sock or unix:~/app.sock.")
		}
		return netguard.SocketPrefix + d.userPath(n, socket)
	}
	grant = strings.ToLower(grant)
	host, port, err := net.SplitHostPort(grant)
	number, _ := strconv.ParseUint(port, 10, 32)
	switch {
	case strings.ContainsAny(grant, "/ ,@"):
		d.Fail(n, "network lists hosts, and this is not one", "give a name such as api.example.com or localhost:5432, with no scheme or path.")
	case onlyPort.MatchString(grant):
		d.Fail(n, "network lists hosts, and this is only a port", "write localhost:"+strings.TrimPrefix(grant, ":")+" for a server on this machine.")
	case !strings.Contains(grant, ":") || net.ParseIP(strings.Trim(grant, "[]")) != nil:
	case err != nil || host == "" || number < 1 || number > math.MaxUint16 || port[0] == '0':
		d.Fail(n, "a port is a number from 1 to 65535 after the host", "write it as in localhost:5432, or leave it out to allow every port.")
	}
	return grant
}

var onlyPort = regexp.MustCompile(`^:?\d+$`)

func (d *decoder) live(n *node) scenario.Live {
	d.Object(n, "live")
	live := scenario.Live{
		Env: yamlread.ListOf(n.Get("env"), d.passedVariable), Hosts: yamlread.ListOf(n.Get("network"), d.host),
		URL: d.NonBlank(n.Get("url")), Turns: d.Integer(n.Get("turns"), 1, 1000),
		Tokens: d.Integer(n.Get("tokens"), 1, math.MaxInt32), Cost: d.Dollars(n.Get("cost")),
	}
	if u, err := url.Parse(live.URL); live.URL != "" && (err != nil || u.Host == "" || !strings.HasPrefix(u.Scheme, "http")) {
		d.WrongValue(n.Get("url"), "an http or https URL")
	}
	return live
}

func (d *decoder) expectedContents(n *node) evidence.Expect {
	d.Object(n, "expect")
	expect := evidence.Expect{File: d.Rel, Kinds: map[string]evidence.Names{}}
	glob := func(item *node) evidence.Item { return evidence.Item{Text: d.glob(item), Line: item.Line} }
	for _, item := range d.Pairs(n) {
		switch {
		case item.Key == "coverage":
			expect.Coverage = d.percentage(item)
		case item.Key != "files":
			expect.Kinds[item.Key] = d.names(item)
		case item.IsMap():
			d.Object(item, "expect files")
			expect.Include, expect.Exclude = yamlread.ListOf(item.Get("include"), glob), yamlread.ListOf(item.Get("exclude"), glob)
		default:
			expect.Include = yamlread.NonEmptyListOf(&d.Decoder, item, glob)
		}
	}
	return expect
}

// percentage insists on its sign, since 0.7 could mean either 70% or next to nothing.
func (d *decoder) percentage(n *node) evidence.Percentage {
	number, signed := strings.CutSuffix(strings.TrimSpace(n.Text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent > 0 && percent <= 100; !signed || err != nil || !inRange {
		d.WrongValue(n, "a percentage above 0% and up to 100%, such as 70%")
	}
	return evidence.Percentage{Percent: percent, Line: n.Line}
}

func (d *decoder) names(n *node) evidence.Names {
	names := evidence.Names{Line: n.Line}
	name := func(item *node) evidence.Item { return evidence.Item{Text: d.NonBlank(item), Line: item.Line} }
	switch {
	case n.IsScalar() && strings.Trim(n.Text, "-.0123456789") == "":
		names.Count = new(d.Integer(n, 0, yamlread.MaxCount))
	case n.IsMap():
		d.Object(n, "expect names")
		if count := n.Get("count"); count != nil {
			names.Count = new(d.Integer(count, 0, yamlread.MaxCount))
		}
		names.Include, names.Exactly = yamlread.ListOf(d.AtMostOne(n, "include", "exactly"), name), n.Get("exactly") != nil
		if names.Count == nil && !names.Exactly && len(names.Include) == 0 {
			d.Fail(n, n.Key+" expects nothing", "give a count, a list of names, or {exactly: […]}.")
		}
	default:
		// Every list includes the empty one, so an author who writes [] means none.
		names.Include = yamlread.ListOf(n, name)
		names.Exactly = len(names.Include) == 0
	}
	return names
}
