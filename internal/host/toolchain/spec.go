package toolchain

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

// form is a way to name published releases.
type form int

const (
	formExact form = iota // 1.10.0
	formMinor             // 1.10
	formTag               // latest
	formRange             // >=0.80
	formAll               // all:>=0.80
	formLast              // last:3
)

// A spec is a parsed Pi SPEC other than a path.
type spec struct {
	text    string
	form    form
	version string    // formExact
	within  npm.Range // formMinor, formRange and formAll
	count   int       // formLast
}

const specForms = "use a version (1.10.0 or 1.10), a dist-tag (latest), a range (>=0.80), all:RANGE, last:N, any of those with +bun, or a path to pi"

var (
	minorPattern   = regexp.MustCompile(`^\d+\.\d+$`)
	tagPattern     = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	versionPattern = regexp.MustCompile(`\d+(?:\.\d+){0,2}`)
)

func parseSpec(text string) (spec, error) {
	s := spec{text: text}
	bare, _, _ := strings.Cut(strings.TrimLeft(text, "vV= "), "+")
	var err error
	switch prefix, rest, _ := strings.Cut(text, ":"); {
	case isVersion(bare):
		if s.version = bare; compareVersions(bare, oldestPi) < 0 {
			return s, tooOld(text)
		}
	case minorPattern.MatchString(bare):
		s.form = formMinor
		s.within, err = npm.ParseRange(bare)
	case prefix == "last":
		s.form = formLast
		if s.count, err = strconv.Atoi(strings.TrimSpace(rest)); err != nil || s.count < 1 {
			return s, &report.InputError{Message: fmt.Sprintf("the Pi spec %q needs a count of 1 or more", text), Fix: "write, for example, last:3"}
		}
	case prefix == "all":
		s.form = formAll
		s.within, err = npm.ParseRange(rest)
	default:
		s.form = formRange
		if s.within, err = npm.ParseRange(text); err != nil && tagPattern.MatchString(text) {
			s.form, err = formTag, nil
		}
	}
	if err != nil || text == "" {
		return s, &report.InputError{Message: fmt.Sprintf("%q is not a Pi version or range", text), Fix: specForms}
	}
	return s, nil
}

func tooOld(text string) error {
	return &report.InputError{
		Message: fmt.Sprintf("Pi %s is older than %s, the first release that piverify supports", text, oldestPi),
		Fix:     "use " + oldestPi + " or newer",
	}
}

// choose returns the versions that the spec stands for, oldest first.
func (s spec) choose(cat *catalog) []string {
	switch s.form {
	case formExact:
		return keep([]string{s.version}, cat.has)
	case formTag:
		if s.text == "latest" {
			return []string{cat.latest()}
		}
		return keep([]string{cat.Tags[s.text]}, cat.has)
	case formLast:
		minors := newestPatches(cat.stable())
		return minors[max(0, len(minors)-s.count):]
	case formRange:
		return ends(keep(cat.versions(), s.within.Contains))
	default:
		return newestPatches(keep(cat.versions(), s.within.Contains))
	}
}

func keep(versions []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(versions, func(version string) bool { return !wanted(version) })
}

// ends returns the first and the last of versions.
func ends(versions []string) []string {
	if len(versions) <= 2 {
		return versions
	}
	return []string{versions[0], versions[len(versions)-1]}
}

// newestPatches returns the last of each minor, from versions in order.
func newestPatches(versions []string) []string {
	var newest []string
	for i, version := range versions {
		if i == len(versions)-1 || !sameMinor(version, versions[i+1]) {
			newest = append(newest, version)
		}
	}
	return newest
}

func sameMinor(a, b string) bool {
	x, y := parseVersion(a), parseVersion(b)
	return x.Major() == y.Major() && x.Minor() == y.Minor()
}

// unmatched explains why the spec chose nothing, and names what it may have meant.
func (s spec) unmatched(cat *catalog) error {
	if s.form == formTag {
		return s.unknownTag(cat)
	}
	wanted := versionPattern.FindString(s.text)
	if s.form == formMinor && compareVersions(wanted, oldestPi) < 0 && !sameMinor(wanted, oldestPi) {
		return tooOld(s.text)
	}
	versions := cat.versions()
	at, _ := slices.BinarySearchFunc(versions, wanted, compareVersions)
	nearest := versions[max(0, at-1):min(len(versions), at+1)]
	message := fmt.Sprintf("no supported Pi release matches %q", s.text)
	if s.form == formExact {
		message = fmt.Sprintf("the registry has no Pi %s", s.version)
	}
	return &report.InputError{
		Message: message,
		Fix:     fmt.Sprintf("use a published release: the nearest is %s, and latest is %s", strings.Join(nearest, " or "), cat.latest()),
	}
}

func (s spec) unknownTag(cat *catalog) error {
	tags := slices.Sorted(maps.Keys(cat.Tags))
	if !slices.Contains(tags, "latest") {
		tags = append(tags, "latest")
	}
	var fix string
	if closest, ok := suggest.Closest(s.text, tags); ok {
		fix = "did you mean " + closest + "?"
	} else if fsx.IsFile(s.text) {
		fix = "to use the file of that name, write ./" + s.text
	}
	return &report.InputError{
		Message: fmt.Sprintf("Pi has no dist-tag %q; it has %s", s.text, strings.Join(tags, ", ")),
		Fix:     cmp.Or(fix, specForms),
	}
}
