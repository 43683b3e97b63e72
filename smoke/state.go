package smoke

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
)

// current reads a subject that is a state, of which Pi tells whenever it changes.
func current(kind pi.Kind) func(*stepRunner, []observation, Check) []item {
	return func(p *stepRunner, _ []observation, _ Check) []item {
		return textItems(mapped(gjson.ParseBytes(p.states[kind]).Array(), gjson.Result.String)...)
	}
}

// noteAnswer adds its answer to the latest dialog with that title.
func (s *scenarioEnv) noteAnswer(event pi.Event) {
	for i, seen := range slices.Backward(s.log) {
		if fields := seen.item.value; seen.subject == Dialogs && fields.Get("title").Str == event.Key && !fields.Get("answer").Exists() {
			s.log[i].item.value = gjson.Parse(strings.TrimSuffix(fields.Raw, "}") + `,"answer":` + cmp.Or(string(event.Data), "null") + "}")
			return
		}
	}
}

// attachConsole adds what the package has printed to the first miss that came after it.
func (p *stepRunner) attachConsole() {
	if p.missesSeen == len(p.result.Misses) {
		return
	}
	printed := mapped(loggedItems(p.log[p.consoleShown:], Check{Subject: Console}), func(it item) string { return chomp(it.texts[0]) })
	p.result.Misses[p.missesSeen].Console = proc.Excerpt(strings.Join(printed, "\n"), shownLines)
	p.missesSeen, p.consoleShown = len(p.result.Misses), len(p.log)
}

// unlink writes the package's folder as ${package} has it. Pi reaches the folder through a link, and shows either path.
func (s *scenarioEnv) unlink(text string) string {
	if s.home.PackageLink == "" {
		return text
	}
	return strings.ReplaceAll(text, s.home.PackageLink, s.home.Package)
}

func (s *scenarioEnv) unlinkItem(it item) item {
	return item{texts: mapped(it.texts, s.unlink), value: gjson.Parse(s.unlink(it.value.Raw))}
}

// wantsEvents reports whether the scenario looks at Pi's events, which are too many to gather otherwise.
func (r *scenarioRun) wantsEvents() bool {
	checks := slices.Concat(r.scenario.Expect, slices.Concat(mapped(r.scenario.Steps, func(step Step) []Check { return slices.Concat(step.Until, step.Expect) })...))
	return r.trace != nil || slices.ContainsFunc(checks, func(check Check) bool { return check.Subject == Events })
}
