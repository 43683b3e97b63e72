package inspect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/functions"
	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// maxCounted is the size of the largest file whose functions are listed, which takes some fifty times that in memory.
const maxCounted = 4 << 20

// A listing is the functions of one file, where the author wrote them.
type listing struct {
	functions []functions.Authored
	draws     bool
}

// A listingKey identifies a file's contents, which the installs of a package share.
type listingKey struct {
	file   string
	digest [sha256.Size]byte
}

// Coverage sums up what ran in the processes of an inspection and its scenarios, and
// drops their own accounts. The install is in dir.
func (in *Inspector) Coverage(ctx context.Context, dir string, seen *evidence.Inspection, scenarios []evidence.Scenario) evidence.Coverage {
	var all []*evidence.Calls
	for _, p := range (&evidence.Run{Inspection: *seen, Scenarios: scenarios}).AllTraces().Processes() {
		if p.Calls != nil {
			all, p.Calls = append(all, p.Calls), nil
		}
	}
	if !seen.Started {
		return evidence.Coverage{}
	}
	c, called := sumCalls(all, seen.Loaded.Names(evidence.Providers))
	files := slices.DeleteFunc(slices.Collect(maps.Keys(seen.Imports.Files)), func(file string) bool { return seen.Imports.Apart[file] })
	files = slices.AppendSeq(files, maps.Keys(called)) // The walk cannot follow every computed import.
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		if !syntax.IsCode(file) {
			continue
		}
		listed, err := in.list(ctx, os.DirFS(dir), file)
		c.Draws = c.Draws || listed.draws
		if err != nil {
			c.Uncounted = append(c.Uncounted, file)
		}
		if c.Measured && !slices.Contains(c.Uncounted, file) {
			addFile(c.Functions, listed, called[file])
			c.Placed = append(c.Placed, placedIn(os.DirFS(dir), file, listed, all)...)
		}
	}
	slices.Sort(c.Uncounted)
	c.Uncounted = slices.Compact(c.Uncounted)
	return c
}

// sumCalls also returns the called functions of each file that was loaded, sorted.
func sumCalls(all []*evidence.Calls, providers []string) (c evidence.Coverage, called map[string][]evidence.Position) {
	called = map[string][]evidence.Position{}
	var blocks evidence.Blocks
	for _, calls := range all {
		blocks.Add(calls.Blocks)
		c.EntryPoints = evidence.AddEntryPoints(c.EntryPoints, calls.EntryPoints...)
		c.Terminal, c.Unavailable = c.Terminal || calls.Terminal, cmp.Or(c.Unavailable, calls.Unavailable)
		c.Uncounted = append(c.Uncounted, calls.Unplaced...)
		if calls.Functions == nil {
			c.Lost++
		}
		for file, positions := range calls.Functions {
			called[file] = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(called[file], positions)), evidence.Position.Compare))
		}
	}
	c.EntryPoints = slices.DeleteFunc(c.EntryPoints, func(e evidence.EntryPoint) bool {
		return e.Kind == evidence.Providers && !slices.Contains(providers, e.Name)
	})
	// A figure that left out every process of some kind, such as the sealed ones, would mislead.
	if c.Measured = c.Unavailable == "" && c.Lost < len(all); c.Measured {
		c.Functions, c.Blocks = map[string][]evidence.Function{}, blocks.Count()
	}
	return c, called
}

// addFile adds the functions of one loaded file, which may be a bundle of several of the author's.
func addFile(files map[string][]evidence.Function, listed listing, called []evidence.Position) {
	added := map[string][]evidence.Function{}
	for _, f := range listed.functions {
		added[f.File] = append(added[f.File], evidence.Function{Name: f.Name, Line: f.Start[0], Column: f.Start[1], Ran: f.In(called)})
	}
	for file, more := range added {
		files[file] = evidence.AddFunctions(files[file], more...)
	}
}

// placedIn returns the accounts of one loaded file, each once, in the author's files.
func placedIn(pkg fs.FS, file string, listed listing, all []*evidence.Calls) (placed []evidence.Placed) {
	seen := map[string]bool{}
	for _, calls := range all {
		for _, account := range slicex.Filter(calls.Placed, func(a evidence.Placed) bool { return a.File == file }) {
			if key := fmt.Sprint(account.Ranges); !seen[key] {
				seen[key], placed = true, append(placed, account)
			}
		}
	}
	if len(placed) == 0 || len(listed.functions) == 0 || listed.functions[0].File == file {
		return placed
	}
	code, _ := fs.ReadFile(pkg, file) // It has just been listed.
	origin := functions.Origins(pkg, file, string(code))
	return slicex.Filter(slicex.Map(placed, func(built evidence.Placed) (authored evidence.Placed) {
		authored.File, _ = origin(built.Ranges[0].Start)
		for i, r := range built.Ranges {
			startsIn, start := origin(r.Start)
			endsIn, end := origin(evidence.Position{r.End[0], r.End[1] - 1})
			if end[1]++; startsIn == authored.File && endsIn == authored.File && len(authored.Ranges) >= min(i, 1) {
				authored.Ranges = append(authored.Ranges, evidence.PlacedRange{Start: start, End: end, Ran: r.Ran})
			}
		}
		return authored
	}), func(authored evidence.Placed) bool { return len(authored.Ranges) > 0 })
}

func (in *Inspector) list(ctx context.Context, pkg fs.FS, file string) (listing, error) {
	if info, err := fs.Stat(pkg, file); err != nil || !info.Mode().IsRegular() || info.Size() > maxCounted {
		return listing{}, errors.New("the file is gone or too large")
	}
	code, err := fs.ReadFile(pkg, file)
	if err != nil {
		return listing{}, err
	}
	return in.listings.Get(ctx, listingKey{file, sha256.Sum256(code)}, func() (listing, error) {
		parsed, err := functions.List(file, string(code))
		return listing{functions.InSources(pkg, file, string(code), parsed.Functions), parsed.Draws}, err
	})
}
