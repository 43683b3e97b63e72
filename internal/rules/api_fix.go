package rules

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// changeFix returns the fix for a part of the API that Pi is known to have changed, or else the usual one.
func changeFix(r run, owner, member, usual string) string {
	keepOld := "\nTo serve older Pis too, keep the old way as a fallback, or else narrow the peer range. A `?.` alone only hides that the work is not done."
	if owner == apiuse.Events {
		keepOld = ""
	}
	switch change := slicex.First(r.API.Changes, func(c evidence.APIChange) bool { return c.Owner == owner && c.Member == member }); {
	case change.Entry != "":
		return fmt.Sprintf("Pi %s changed this. Do as its changelog says:\n> %s%s", change.Version, change.Entry, keepOld)
	case change.Version != "":
		return fmt.Sprintf("this is gone as of Pi %s, and its changelog lists no such break. Look in Pi's declarations for what has taken its place.%s", change.Version, keepOld)
	}
	return usual
}

// mismatchFix adds Pi's changelog and the other uses to the usual fix.
func mismatchFix(r run, m evidence.Mismatch, usual string) string {
	var places []string
	for _, other := range r.API.Mismatches {
		if other.Owner == m.Owner && other.Member == m.Member && other.Kind == m.Kind && (!other.Kind.IsOfMember() || isMissing(other)) {
			places = slicex.AppendNew(places, fmt.Sprintf("%s:%d", other.File, other.Line))
		}
	}
	if len(places) == 1 {
		places = nil
	}
	return withUses(changeFix(r, m.Owner, m.Member, usual), places)
}

// exportUses returns each line that has the name under which a file imports a missing export.
func exportUses(r run, missing imports.Fault) (places []string) {
	for _, other := range r.Imports.Faults {
		if other.Problem != imports.MissingExport || other.Name != missing.Name || other.Via != "" {
			continue
		}
		for i, line := range strings.Split(r.Text[other.File], "\n") {
			if i+1 != other.Line && strings.Contains(line, other.Local) && hasWord(line, other.Local) && !onlyComment.MatchString(line) {
				places = slicex.AppendNew(places, fmt.Sprintf("%s:%d", other.File, i+1))
			}
		}
	}
	return places
}

func withUses(fix string, places []string) string {
	if len(places) == 0 {
		return fix
	}
	return fix + "\nIt is used at " + strings.Join(places, ", ") + "."
}
