package verdict

import (
	"slices"

	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/report"
)

// A Policy is the user's say in the verdict.
type Policy struct {
	// Source puts the text of the packages' files into the report.
	Source bool
	// Strict makes warnings fail.
	Strict bool
	// Packages is keyed by target.
	Packages map[string]Settings
	// Known is an earlier report, whose findings fail nothing.
	Known *report.Report `json:",omitempty"`
	// Only is the id of the one finding that is checked again. Known then has it, and those others that are no news.
	Only string `json:",omitempty"`
}

// Settings are what the config says of one package's findings.
type Settings struct {
	// Rules holds "off", "warning" or "error".
	Rules  map[report.RuleID]string
	Ignore []Ignore
}

// ruleIsOff is the reason of a finding that `rules` silences.
const ruleIsOff = "the config turns this rule off"

// apply gives a diagnostic the severity that its packages ask for. If one of them silences it, it gets the reason.
func (p Policy) apply(d rules.Diagnostic) (_ rules.Diagnostic, kept bool) {
	for _, target := range d.Targets {
		settings := p.Packages[target]
		level := settings.Rules[d.Rule]
		if level == "off" {
			d.Reason = ruleIsOff
			return d, false
		}
		if level != "" {
			d.Severity = report.Severity(level)
		}
		if i := slices.IndexFunc(settings.Ignore, func(ignore Ignore) bool { return ignore.matches(d) }); i >= 0 {
			d.Reason = settings.Ignore[i].Reason
			return d, false
		}
	}
	return d, true
}

// counts reports whether a diagnostic fails whatever it is about.
func (p Policy) counts(d rules.Diagnostic) bool { return !d.Known && (p.Strict || isError(d)) }

func isError(d rules.Diagnostic) bool { return d.Severity == report.Error }
