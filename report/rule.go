package report

import "slices"

// A RuleID names a kind of fault. Ids never change.
type RuleID string

// The rules. Rules describes each.
const (
	PackFailed         RuleID = "pack-failed"
	InstallFailed      RuleID = "install-failed"
	ManifestInvalid    RuleID = "manifest-invalid"
	NoResources        RuleID = "no-resources"
	ResourceMissing    RuleID = "resource-missing"
	ResourceDropped    RuleID = "resource-dropped"
	ResourceUnlisted   RuleID = "resource-unlisted"
	ResourceWarning    RuleID = "resource-warning"
	LoadFailed         RuleID = "load-failed"
	HandlerError       RuleID = "handler-error"
	Crash              RuleID = "crash"
	ExitHang           RuleID = "exit-hang"
	StdoutNoise        RuleID = "stdout-noise"
	ImportMissing      RuleID = "import-missing"
	ImportUndeclared   RuleID = "import-undeclared"
	ExportMissing      RuleID = "export-missing"
	AssetMissing       RuleID = "asset-missing"
	LocalDependency    RuleID = "local-dependency"
	EntryMissing       RuleID = "entry-missing"
	SiblingUnpublished RuleID = "sibling-unpublished"
	SiblingChanged     RuleID = "sibling-changed"
	HostDependency     RuleID = "host-dependency"
	SecretPacked       RuleID = "secret-packed"
	ToolSchema         RuleID = "tool-schema"
	UnknownEvent       RuleID = "unknown-event"
	NameClash          RuleID = "name-clash"
	NetworkAccess      RuleID = "network-access"
	ConfigIneffective  RuleID = "config-ineffective"
	ExpectFailed       RuleID = "expect-failed"
	SmokeFailed        RuleID = "smoke-failed"
)

// A Rule is an entry of the catalogue.
type Rule struct {
	ID RuleID
	// Severity is the usual one; a doubtful finding may be softened to a warning.
	Severity Severity
	// Summary, Explanation and Fix are Markdown. Example is code that breaks the rule.
	Summary, Explanation, Example, Fix string
}

// Rules returns the catalogue, in the order in which faults are met.
func Rules() []Rule {
	return slices.Clone(catalogue)
}

// Rule returns the catalogue's entry for id.
func (id RuleID) Rule() (Rule, bool) {
	i := slices.IndexFunc(catalogue, func(r Rule) bool { return r.ID == id })
	if i < 0 {
		return Rule{}, false
	}
	return catalogue[i], true
}

// Finding returns a finding of this rule at its usual severity.
func (id RuleID) Finding(message, fix string) Finding {
	rule, _ := id.Rule()
	return Finding{Rule: id, Severity: rule.Severity, Message: message, Fix: fix}
}

// At returns the finding placed at a line of a file; line 0 means the whole file.
func (f Finding) At(file string, line int) Finding {
	f.File, f.Line = file, line
	return f
}
