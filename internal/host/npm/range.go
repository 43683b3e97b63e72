package npm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Range is a set of versions, as npm reads one. The constraints of
// Masterminds/semver differ from npm's on prereleases, on wildcards and below
// 0.1.0, so only its versions are used. The zero Range contains nothing.
type Range struct {
	alternatives [][]bound
}

// A bound is one of <, <=, =, >= and >, with a whole version.
type bound struct {
	operator string
	version  *semver.Version
}

var (
	operatorGap = regexp.MustCompile(`([<>=~^])\s+`)
	term        = regexp.MustCompile(`^(<=?|>=?|~>?|\^)?[v=]*(\d+|[xX*])(?:\.(\d+|[xX*])(?:\.(\d+|[xX*])(?:-([\w.-]+)|([A-Za-z][\w.-]*))?)?)?(?:\+[\w.-]+)?$`)
)

// ParseRange reads a range such as "^1.2.0 || >=2.1 <3". An empty one means any release.
func ParseRange(text string) (Range, error) {
	var r Range
	for alternative := range strings.SplitSeq(text, "||") {
		words := strings.Fields(operatorGap.ReplaceAllString(alternative, "$1"))
		if len(words) == 3 && words[1] == "-" {
			words = []string{">=" + words[0], "<=" + words[2]}
		}
		var bounds []bound
		for _, word := range words {
			operator, version, ok := parseTerm(word)
			if !ok {
				return Range{}, fmt.Errorf("%q is not a version range", text)
			}
			bounds = append(bounds, version.bounds(operator)...)
		}
		r.alternatives = append(r.alternatives, bounds)
	}
	// npm drops every other alternative, prereleases and all, beside one that allows any release.
	if slices.ContainsFunc(r.alternatives, func(bounds []bound) bool { return len(bounds) == 0 }) {
		r.alternatives = [][]bound{nil}
	}
	return r, nil
}

// Contains reports whether version is in the range. A prerelease is only when
// a bound names a prerelease of the same version.
func (r Range) Contains(version string) bool {
	v, err := semver.StrictNewVersion(strings.TrimLeft(strings.TrimSpace(version), "v="))
	if err != nil {
		return false
	}
	return slices.ContainsFunc(r.alternatives, func(bounds []bound) bool {
		invited := v.Prerelease() == ""
		for _, b := range bounds {
			if !strings.ContainsRune(b.operator, rune("<=>"[v.Compare(b.version)+1])) {
				return false
			}
			invited = invited || b.version.Prerelease() != "" &&
				b.version.Major() == v.Major() && b.version.Minor() == v.Minor() && b.version.Patch() == v.Patch()
		}
		return invited
	})
}

// A partial is a version of which only the first numbers may be given.
type partial struct {
	numbers    [3]uint64
	given      int
	prerelease string
}

func parseTerm(word string) (operator string, p partial, ok bool) {
	match := term.FindStringSubmatch(word)
	if match == nil {
		return "", p, false
	}
	for _, part := range match[2:5] {
		if part == "" || strings.ContainsAny(part, "xX*") {
			return match[1], p, true
		}
		number, err := strconv.ParseUint(part, 10, 53) // the integers that JavaScript can hold
		if err != nil {
			return "", p, false
		}
		p.numbers[p.given] = number
		p.given++
	}
	p.prerelease = match[5] + match[6]
	return match[1], p, true
}

// first returns the lowest version that p stands for.
func (p partial) first() *semver.Version {
	return semver.New(p.numbers[0], p.numbers[1], p.numbers[2], p.prerelease, "")
}

// after returns the version that follows all those that share p's first n numbers.
func (p partial) after(n int, prerelease string) *semver.Version {
	next := partial{prerelease: prerelease}
	copy(next.numbers[:], p.numbers[:n])
	next.numbers[n-1]++
	return next.first()
}

// sharing returns the bounds of the versions from p on that share its first n numbers.
func (p partial) sharing(n int) []bound {
	return append(p.atLeast(), bound{"<", p.after(n, "0")})
}

func (p partial) atLeast() []bound {
	if p.numbers == [3]uint64{} && p.prerelease == "" {
		return nil
	}
	return []bound{{">=", p.first()}}
}

func (p partial) bounds(operator string) []bound {
	exact := p.given == len(p.numbers)
	switch {
	case p.given == 0 && (operator == "<" || operator == ">"):
		return []bound{{"<", semver.New(0, 0, 0, "0", "")}}
	case p.given == 0:
		return nil
	case operator == "^":
		fixed := 1
		for fixed < p.given && p.numbers[fixed-1] == 0 {
			fixed++
		}
		return p.sharing(fixed)
	case operator == "~" || operator == "~>":
		return p.sharing(min(p.given, 2))
	case operator == ">=":
		return p.atLeast()
	case exact && operator == "":
		return []bound{{"=", p.first()}}
	case exact:
		return []bound{{operator, p.first()}}
	case operator == ">":
		return []bound{{">=", p.after(p.given, "")}}
	case operator == "<=":
		return []bound{{"<", p.after(p.given, "0")}}
	case operator == "<":
		p.prerelease = "0"
		return []bound{{"<", p.first()}}
	}
	return p.sharing(p.given)
}
