package report

import (
	"cmp"
	"slices"
)

// Severity says how a finding bears on the verdict.
type Severity string

// An Error means that a user would be hurt; a Warning is a doubt.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is one fault.
type Finding struct {
	// ID stays the same when lines move, and on another Pi or machine. Reports of early releases have none.
	ID       string   `json:"id,omitempty"`
	Rule     RuleID   `json:"rule"`
	Severity Severity `json:"severity"`
	// Message gives the cause. It names no Pi version, so that one fault merges across versions.
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// File is relative to the package, with forward slashes.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Source is the text of that line.
	Source string `json:"source,omitempty"`
	// Name is the tool, command, module, host or scenario concerned.
	Name     string `json:"name,omitempty"`
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Detail is evidence of several lines, such as a program's output or the last screen.
	Detail string `json:"detail,omitempty"`
	// Whole is all that Detail has a part of. It is only for the HTML format.
	Whole string `json:"-"`
	// Repeat is a scenario, as YAML, that brings about a fault that the tour found.
	Repeat string `json:"repeat,omitempty"`
	// Packages names the packages of a top-level finding.
	Packages []string `json:"packages,omitempty"`
	// Pi lists the versions that have the fault. It is empty when the fault is in the tarball itself.
	Pi []string `json:"pi"`
	// Advisory says that only advisory versions have the fault.
	Advisory bool `json:"advisory"`
	// Known says that the report given to --known has the finding, so that it fails nothing.
	Known bool `json:"known,omitempty"`
	// Reason says why the config or a comment silences the finding. Only an ignored finding has one.
	Reason string `json:"reason,omitempty"`
}

// Fails reports whether the finding fails its package.
func (f Finding) Fails(strict bool) bool {
	return !f.Advisory && f.counts(strict)
}

func (f Finding) counts(strict bool) bool {
	return !f.Known && (strict || f.Severity == Error)
}

// Merge joins the findings that describe one fault on several Pi versions,
// which keep their order, and sorts the result: errors first, then by place.
func Merge(findings []Finding) []Finding {
	type fault struct {
		rule                                  RuleID
		severity                              Severity
		file, name, message, expected, actual string
		line                                  int
	}
	merged := []Finding{}
	index := map[fault]int{}
	for _, f := range findings {
		key := fault{f.Rule, f.Severity, f.File, f.Name, f.Message, f.Expected, f.Actual, f.Line}
		i, seen := index[key]
		if !seen {
			f.Pi = append([]string{}, f.Pi...)
			index[key] = len(merged)
			merged = append(merged, f)
			continue
		}
		merged[i].Advisory = merged[i].Advisory && f.Advisory
		for _, version := range f.Pi {
			if !slices.Contains(merged[i].Pi, version) {
				merged[i].Pi = append(merged[i].Pi, version)
			}
		}
	}
	slices.SortStableFunc(merged, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return merged
}

func (f Finding) rank() int {
	switch {
	case f.Known:
		return 3
	case f.Advisory:
		return 2
	case f.Severity == Warning:
		return 1
	}
	return 0
}
