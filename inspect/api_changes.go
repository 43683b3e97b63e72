package inspect

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/source/piapi"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// Changes says when Pi changed each thing that the code uses and this Pi lacks. What cannot be found out is left out.
func (a *APIChecker) Changes(ctx context.Context, runtime sandbox.Runtime, seen *evidence.Inspection) (changes []evidence.APIChange) {
	uses := lacking(seen)
	if len(uses) == 0 {
		return nil
	}
	history := apiHistory{a, runtime}
	changelog, _ := os.ReadFile(filepath.Join(runtime.PackageDir, "CHANGELOG.md"))
	versions, _ := history.versions(ctx)
	oldest, _ := history.indexAt(ctx, slices.MinFunc)
	breaks := piapi.Breaks(string(changelog))
	for _, use := range uses {
		removed := oldest.HasByAnyName(use) && len(versions) > 0
		entry := slicex.First(breaks, func(b piapi.Break) bool {
			return b.Concerns(use, oldest) && (!removed || evidence.ComparePi(b.Version, versions[0]) > 0)
		})
		change := evidence.APIChange{Owner: use.Owner, Member: use.Member, Version: entry.Version, Entry: entry.Text}
		if change.Version == "" && removed {
			change.Version = history.firstWithout(ctx, versions, use)
		}
		if change.Version != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

// lacking returns each member, option, export and event that the code uses and this Pi does not have, once.
func lacking(seen *evidence.Inspection) (uses []apiuse.Use) {
	for _, m := range seen.API.Mismatches {
		if !m.Live && (m.Removed || !m.Hidden) && (m.Kind.IsOfMember() || m.Kind == apiuse.UnknownOption) {
			uses = slicex.AppendNew(uses, apiuse.Use{Owner: m.Owner, Member: m.Member})
		}
	}
	for _, fault := range seen.Imports.Faults {
		if fault.Problem == imports.MissingExport {
			uses = slicex.AppendNew(uses, apiuse.Use{Owner: fault.Specifier, Member: fault.Name})
		}
	}
	if seen.Loaded != nil && len(seen.Host.Events) > 0 {
		for _, event := range seen.Loaded.Names(evidence.Hooks) {
			if !slices.Contains(seen.Host.Events, event) {
				uses = slicex.AppendNew(uses, apiuse.Use{Owner: apiuse.Events, Member: event})
			}
		}
	}
	return uses
}

// firstWithout halves its way through versions, of which the first has what is used and the last lacks it. It returns "" if an index cannot be had.
func (h apiHistory) firstWithout(ctx context.Context, versions []string, use apiuse.Use) string {
	having, lacking := 0, len(versions)-1
	for lacking-having > 1 {
		middle := (having + lacking) / 2
		index, err := h.index(ctx, versions[middle])
		switch {
		case err != nil:
			return ""
		case index.HasByAnyName(use):
			having = middle
		default:
			lacking = middle
		}
	}
	return versions[lacking]
}
