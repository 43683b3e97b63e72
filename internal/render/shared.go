package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// A digest is a report in which what several packages have in common is said once.
type digest struct {
	// packages are those that were attempted, and skipped says why the others were not.
	packages []*entry
	skipped  []remark
	findings []sharedFinding
	remarks  []remark
}

// An entry is a package with the findings and remarks that it alone has.
type entry struct {
	report.Package
	own     []report.Finding
	remarks []remark
	// shares says that a fault or an obstacle of the package is told with those of others.
	shares bool
}

// A sharedFinding is one cause in several packages. Its own ID, File and Line are empty.
type sharedFinding struct {
	report.Finding
	places []located
}

// newDigest leaves every finding with its package when verbose is set.
func newDigest(r *report.Report, verbose bool) digest {
	var d digest
	for _, p := range r.Packages {
		if p.Status == report.Skipped {
			d.skipped = append(d.skipped, remark{label: "skipped", text: p.Reason}.of(p))
		} else {
			d.packages = append(d.packages, &entry{Package: p, own: p.Findings})
		}
	}
	d.skipped = mergeRemarks(d.skipped)
	if !verbose {
		d.shareFindings()
	}
	d.shareRemarks(verbose)
	return d
}

// An owned value knows the package that it came from.
type owned[T any] struct {
	value T
	by    *entry
}

// shared reports whether more than one package has a part in a group.
func shared[T any](group []owned[T]) bool {
	return slices.ContainsFunc(group, func(o owned[T]) bool { return o.by != group[0].by })
}

func (d *digest) shareFindings() {
	var all []owned[report.Finding]
	for _, e := range d.packages {
		for _, f := range e.Findings {
			all = append(all, owned[report.Finding]{f, e})
		}
		e.own = nil
	}
	groups := groupAlike(all, func(o owned[report.Finding]) (string, string) {
		f := o.value
		if f.Known {
			return o.by.Target + f.ID, o.by.Target + f.ID // It takes two lines, so sharing would save none.
		}
		cause := fmt.Sprint(f.Rule, f.Severity, f.Advisory, f.Pi, []string{f.Message, f.Fix, f.Expected, f.Actual})
		return cause, anonymous(cause, o.by.Package)
	})
	for _, group := range groups {
		var places []located
		for _, o := range group {
			places = append(places, located{o.value, o.by.Package})
			if shared(group) {
				o.by.shares = true
			} else {
				o.by.own = append(o.by.own, o.value)
			}
		}
		if shared(group) {
			d.findings = append(d.findings, shareFinding(places))
		}
	}
	slices.SortStableFunc(d.findings, func(a, b sharedFinding) int { return cmp.Compare(a.Severity, b.Severity) })
}

func shareFinding(places []located) sharedFinding {
	f := places[0].Finding
	common := func(places []located, field func(located) string) string {
		if slices.ContainsFunc(places, func(l located) bool { return field(l) != field(places[0]) }) {
			return anonymous(field(places[0]), places[0].in)
		}
		return field(places[0])
	}
	f.ID, f.File, f.Line, f.Source, f.Detail = "", "", 0, "", ""
	f.Message = common(places, func(l located) string { return l.Message })
	f.Fix = common(places, func(l located) string { return l.Fix })
	f.Expected = common(places, func(l located) string { return l.Expected })
	f.Actual = common(places, func(l located) string { return l.Actual })
	details := groupAlike(places, func(l located) (string, string) { return l.Detail, anonymous(l.Detail, l.in) })
	for _, group := range details {
		detail := strings.TrimRight(common(group, func(l located) string { return l.Detail }), "\n")
		if detail != "" && len(details) > 1 {
			f.Detail += strings.Join(packageNames(group), ", ") + ":\n  " + strings.ReplaceAll(detail, "\n", "\n  ") + "\n"
		} else {
			f.Detail += detail
		}
	}
	return sharedFinding{f, places}
}

func packageNames(places []located) []string {
	var names []string
	for _, l := range places {
		names = append(names, packageName(l.in))
	}
	return slices.Compact(names)
}

func (s sharedFinding) subject() string {
	return count(len(packageNames(s.places)), "package")
}

// where names each package, with the place in it.
func (s sharedFinding) where() []string {
	var items []string
	for _, l := range s.places {
		item := packageName(l.in)
		if inside := placeAndID(l.Finding); inside != "" {
			item += " (" + inside + ")"
		}
		items = append(items, item)
	}
	return slices.Compact(items)
}

func (d *digest) shareRemarks(verbose bool) {
	var all []owned[remark]
	for _, e := range d.packages {
		for _, r := range remarks(e.Package, verbose) {
			all = append(all, owned[remark]{r, e})
		}
	}
	for _, group := range groupAlike(all, func(o owned[remark]) (string, string) { return o.value.of(o.by.Package).keys() }) {
		var alike []remark
		for _, o := range group {
			if !shared(group) || o.value.label == scenarioLabel {
				o.by.remarks = append(o.by.remarks, o.value)
				continue
			}
			alike = append(alike, o.value.of(o.by.Package))
			o.by.shares = o.by.shares || o.value.label == obstacleLabel
		}
		d.remarks = append(d.remarks, mergeRemarks(alike)...)
	}
}

// anonymous returns a text about a package as it would read for any package.
func anonymous(text string, p report.Package) string {
	var pairs []string
	if p.Name != "" {
		pairs = append(pairs, p.Name+"@"+p.Version, "<package>@<version>", p.Name, "<package>")
	}
	if p.Dir != "" && p.Dir != "." {
		pairs = append(pairs, p.Dir, "<folder>")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// groupAlike groups the items whose exact keys are equal, and then those that are
// left alone by their general keys. Groups and their items keep their order.
func groupAlike[T any](items []T, keys func(T) (exact, general string)) [][]T {
	repeats := map[string]int{}
	for _, item := range items {
		exact, _ := keys(item)
		repeats[exact]++
	}
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		key, general := keys(item)
		if repeats[key] == 1 {
			key = general
		}
		if _, found := index[key]; !found {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}
