// Package rules finds the faults in evidence. It runs nothing and reads no file.
//
// Each rule is the file named by its id, with its entry in the manual. The
// other files hold what several rules need.
package rules

//go:generate go test . -run TestGeneratedFiles -update
//go:generate go test ../config -run SchemaFollows -update
//go:generate go test ../../npm -run Types -update

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// A Rule is a kind of fault: its entry in the manual, and the checks that find it.
type Rule struct {
	report.Rule
	// Needs lists the evidence without which a finding of the rule may go unseen.
	Needs []evidence.Kind
	// Check finds what holds for every Pi, CheckRun what holds for one, and
	// CheckSet what concerns several packages. A rule has those that it needs.
	// Each must cope with the zero value of whatever was not observed.
	Check    func(*evidence.Package) []Diagnostic
	CheckRun func(run) []Diagnostic
	CheckSet func(*evidence.Set) []Diagnostic
	// Compare finds the breaches that no single step shows. They reach CheckRun as faults.
	Compare []comparison
}

// A run is the evidence about one package on one Pi.
type run struct {
	*evidence.Package
	*evidence.Run
	confined bool
}

var all []Rule

func register(rule Rule) {
	all = append(all, rule)
	slices.SortFunc(all, func(a, b Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// Needs returns the evidence without which a finding of a rule may go unseen.
func Needs(id report.RuleID) []evidence.Kind {
	if i := slices.IndexFunc(all, func(rule Rule) bool { return rule.ID == id }); i >= 0 {
		return all[i].Needs
	}
	return nil
}

// Check applies every rule.
func Check(set *evidence.Set) (found []Diagnostic) {
	for _, rule := range all {
		for _, d := range rule.check(set) {
			d.Rule, d.Severity = rule.ID, cmp.Or(d.Severity, rule.Severity)
			found = append(found, d)
		}
	}
	Identify(set, found)
	return found
}

func (rule Rule) check(set *evidence.Set) (found []Diagnostic) {
	if rule.CheckSet != nil {
		found = rule.CheckSet(set)
	}
	for _, p := range set.Packages {
		first := len(found)
		if rule.Check != nil {
			found = append(found, rule.Check(p)...)
		}
		for _, r := range p.Runs {
			if rule.CheckRun == nil {
				break
			}
			for _, d := range rule.CheckRun(run{p, r, set.Confined}) {
				d.Pi, d.Advisory = []string{r.Pi}, r.Advisory
				found = append(found, d)
			}
		}
		for i := range found[first:] {
			found[first+i].Targets = []string{p.Target}
		}
	}
	return found
}
