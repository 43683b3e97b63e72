package piapi

import (
	"context"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/apiuse"
)

// An Index lists one release's API: the members of each owner, and whether each is optional.
type Index map[string]map[string]bool

// Index lists the API of the Pi in packageDir, of which it needs only the declarations and the loader.
func (c Compiler) Index(ctx context.Context, packageDir string) (Index, error) {
	var index Index
	r, folders, err := requestFor("index", packageDir)
	if err == nil {
		err = c.run(ctx, r, folders, &index)
	}
	return index, err
}

// Has reports whether the release has what a use relies on.
func (x Index) Has(use apiuse.Use) bool {
	_, found := x[use.Owner][use.Member]
	return found
}

// HasByAnyName is Has, but also knows a module by the scope that Pi had before 0.74.
func (x Index) HasByAnyName(use apiuse.Use) bool {
	former := use
	former.Owner = strings.Replace(use.Owner, "@earendil-works/", "@mariozechner/", 1)
	return x.Has(use) || x.Has(former)
}

// Lacks reports whether the release is known not to have what a use relies on.
// A type that it does not have may only have had another name.
func (x Index) Lacks(use apiuse.Use) bool {
	_, known := x[use.Owner]
	return !x.Has(use) && (known || strings.HasPrefix(use.Owner, "@"))
}

// FindNeed halves its way through versions, which are oldest first and of which the last
// has all the uses. It returns nil if the first has them too.
func FindNeed(versions []string, uses []apiuse.Use, indexOf func(version string) (Index, error)) (*apiuse.Need, error) {
	var because []apiuse.Use
	lacking, having := -1, len(versions)-1
	// Most packages need nothing new, so the oldest release is asked first.
	for next := 0; len(uses) > 0 && having-lacking > 1; next = (lacking + having) / 2 {
		index, err := indexOf(versions[next])
		if err != nil {
			return nil, err
		}
		if lacked := lackedBy(index, uses); len(lacked) > 0 {
			lacking, because = next, lacked
		} else {
			having = next
		}
	}
	if because == nil {
		return nil, nil
	}
	return &apiuse.Need{Version: versions[having], Because: because}, nil
}

func lackedBy(index Index, uses []apiuse.Use) []apiuse.Use {
	var lacked []apiuse.Use
	for _, use := range uses {
		if index.Lacks(use) && index[use.Owner] == nil {
			use.Name, use.Member = use.Owner, use.Owner // The whole module is missing.
		}
		// One member may be reached through several types, as with ExtensionContext and ExtensionCommandContext.
		if index.Lacks(use) && !slices.ContainsFunc(lacked, func(other apiuse.Use) bool { return other.Member == use.Member }) {
			lacked = append(lacked, use)
		}
	}
	return lacked
}
