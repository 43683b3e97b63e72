package inspect

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// The engine's own words for a mistake in the code. A TypeError alone is not
// enough: fetch fails with one, and so does code that refuses its input.
var (
	engineBug = regexp.MustCompile(`is not (a function|a constructor|iterable|async iterable|callable)|Cannot (read|set) propert|Cannot destructure|` +
		`Class extends value|Right-hand side of 'instanceof'|Assignment to constant|Cannot use 'in' operator|Cannot convert undefined or null`)
	otherBug  = regexp.MustCompile(`^ParseError|does not provide an export named|ctx is stale|Unknown theme (background )?color`)
	caughtBug = regexp.MustCompile(`(?i:error|fail).*([\w)] is not a (function|constructor)|\w is not defined$|Cannot find (module|package) ')`)
)

// isBug tells a programming fault from a refusal, such as for a missing key or a made-up argument.
func (r *run) isBug(home *sandbox.Home, thrown pi.Thrown) bool {
	message := firstLine(thrown.Message)
	is := func(class string) bool { return thrown.Name == class || strings.HasPrefix(thrown.Stack, class) }
	switch {
	case is("ReferenceError") || otherBug.MatchString(message):
		return true
	case engineBug.MatchString(message):
		return is("TypeError") || thrown.Stack == ""
	case importError.MatchString(message):
		return !r.namesOptional(message)
	}
	return strings.Contains(message, "ENOENT") && strings.Contains(message, home.Package+string(filepath.Separator))
}

func (r *run) namesOptional(message string) bool {
	for name := range r.optionalModules() {
		if hasWord(message, name) {
			return true
		}
	}
	return false
}

func bugFinding(name, message string) report.Finding {
	return about(name, report.HandlerError.Finding(message,
		"correct the code there; if it needs something that only some Pi versions have, test for that or narrow the peer range."))
}

// softenForRPC makes a doubt of a fault that a terminal may not have: over RPC, ui.custom draws nothing and returns undefined.
func (r *run) softenForRPC(f report.Finding) report.Finding {
	if strings.Contains(f.Message, "undefined") && strings.Contains(r.pkg.text(f.File), "ui.custom") {
		f.Fix = "over RPC, ui.custom() returns undefined: allow for that. Otherwise " + f.Fix
		return doubtful(f)
	}
	return f
}
