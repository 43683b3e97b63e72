package smoke

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// current reads a subject that is a state, of which Pi tells whenever it changes.
func current(kind evidence.EventKind) func(*Player, []observation, scenario.Check) []match.Item {
	return func(p *Player, _ []observation, _ scenario.Check) []match.Item {
		return match.TextItems(slicex.Map(gjson.ParseBytes(p.states[kind].Data).Array(), gjson.Result.String)...)
	}
}

// noteAnswer adds its answer to the latest dialog with that title.
func (p *Player) noteAnswer(event evidence.Event) {
	for i, seen := range slices.Backward(p.log) {
		if fields := seen.item.Value; seen.subject == scenario.Dialogs && fields.Get("title").Str == event.Key && !fields.Get("answer").Exists() {
			p.log[i].item.Value = gjson.Parse(strings.TrimSuffix(fields.Raw, "}") + `,"answer":` + cmp.Or(string(event.Data), "null") + "}")
			return
		}
	}
}

// unlink writes the package's folder as ${package} has it. Pi reaches the folder through a link, and shows either path.
func (p *Player) unlink(text string) string {
	if p.home.PackageLink == "" {
		return text
	}
	return strings.ReplaceAll(text, p.home.PackageLink, p.home.Package)
}

func (p *Player) unlinkItem(it match.Item) match.Item {
	return match.Item{Texts: slicex.Map(it.Texts, p.unlink), Value: gjson.Parse(p.unlink(it.Value.Raw))}
}

// wantsEvents reports whether the scenario looks at Pi's events, which are too many to gather otherwise.
func (p *Player) wantsEvents() bool {
	return p.options.file != nil || p.options.ForTest || slices.ContainsFunc(p.allChecks(), func(check scenario.Check) bool { return check.Subject == scenario.Events })
}

func (p *Player) allChecks() []scenario.Check {
	checks := slices.Clone(p.scenario.Expect)
	for _, step := range p.scenario.Steps {
		checks = slices.Concat(checks, step.Until, step.Expect)
	}
	return checks
}
