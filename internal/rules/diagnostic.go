package rules

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// A Diagnostic is a finding before the config has had its say. Its message names
// no Pi version, so that one fault merges across versions, and no code reads it back.
type Diagnostic struct {
	report.Finding
	// Targets are those of the packages concerned. A diagnostic with Packages is a top-level finding.
	Targets []string
	// Scenario counts from 1 in its run. It is 0 for a fault that needed no scenario.
	Scenario int
	// Steps is the repeat that the tour played for it, if any.
	Steps *evidence.Repeat
	// Key is that of the error or the miss which shows it in a trace, if any.
	Key string
	// Identity tells it from the others of its rule, file and name. Empty means its line's text and its message.
	Identity string
	// Halted says that the fault kept later checks from running.
	Halted bool
	// Effect is what went wrong, if another fault may be the cause. Explains lists the effects of this fault.
	Effect   Effect
	Explains []Effect
}

// An Effect identifies something that went wrong. Effects are only ever compared.
type Effect struct{ Kind, Subject string }

var (
	installFails  = Effect{Kind: "the install fails"}
	nothingLoaded = Effect{Kind: "nothing is loaded"}
)

func fileAbsent(name string) Effect { return Effect{"a file is absent", name} }

func moduleAbsent(name string) Effect { return Effect{"a module is absent", name} }

// resourcesAbsent takes any kind of the inventory. What extensions register is lost with them.
func resourcesAbsent(kind string) Effect {
	if !slices.Contains(evidence.ResourceKinds, kind) {
		kind = evidence.Extensions
	}
	return Effect{"resources are absent", kind}
}

func diagnostic(message, fix string) Diagnostic {
	return Diagnostic{Finding: report.Finding{Message: message, Fix: fix}}
}

func (d Diagnostic) at(file string, line int) Diagnostic {
	d.File, d.Line = file, line
	return d
}

// about names the tool, command or module concerned, by which an ignore can select the finding.
func (d Diagnostic) about(name string) Diagnostic {
	d.Name = name
	return d
}

func (d Diagnostic) asWarning() Diagnostic {
	d.Severity = report.Warning
	return d
}

// causing makes d the cause of what went wrong in Pi. A fault that has had an effect is a doubt no more.
func (d Diagnostic) causing(effects []Effect) Diagnostic {
	if len(effects) > 0 {
		d.Severity, d.Explains = report.Error, append(d.Explains, effects...)
	}
	return d
}

// among makes d a top-level finding about some members of a group.
func (d Diagnostic) among(group evidence.Group, members []evidence.Member) Diagnostic {
	for _, m := range members {
		d.Packages, d.Targets, d.Advisory = append(d.Packages, m.Name), append(d.Targets, m.Target), d.Advisory || m.Advisory
	}
	slices.Sort(d.Packages)
	if d.Pi = []string{group.Pi}; !group.Intended {
		return d.asWarning()
	}
	return d
}
