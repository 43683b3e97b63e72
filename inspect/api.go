package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/source/piapi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/sandbox"
)

// An APIChecker compares one package's code with the declarations of each Pi. It is safe for concurrent use.
type APIChecker struct {
	inspector *Inspector
	cache     *toolchain.Cache
	slot      *sandbox.Slot
	timeout   time.Duration
	usages    memo.Map[usageKey, apiuse.Usage]
}

type usageKey struct{ piDir, sources string }

// APIChecker returns the checker of the package. It runs the compiler in slot, for at most timeout at a time.
func (in *Inspector) APIChecker(cache *toolchain.Cache, slot *sandbox.Slot, timeout time.Duration) *APIChecker {
	return &APIChecker{inspector: in, cache: cache, slot: slot, timeout: timeout}
}

// CheckAhead checks the code that Pi is likely to load, so that Check finds the answer
// ready if the install has the same. It is optional, and meant for the time of the install.
func (a *APIChecker) CheckAhead(ctx context.Context, runtime sandbox.Runtime) {
	if a.inspector.contents.Profile.OwnModules {
		return
	}
	dir := a.inspector.unpacked
	if sources, err := a.collect(ctx, runtime, piapi.Package{Dir: dir, Tree: dir, Entries: a.inspector.likelyEntries()}); err == nil {
		_, _ = a.usage(ctx, runtime, sources) // Check meets any error again.
	}
}

// Check checks the code that Pi loaded or failed to, and with seekNeed finds the oldest Pi that has all it uses.
// The notes say what could not be done.
func (a *APIChecker) Check(ctx context.Context, install *sandbox.Install, loaded *evidence.Loaded, seekNeed bool) (api evidence.API, notes []string) {
	if loaded == nil || a.inspector.contents.Profile.OwnModules {
		return evidence.API{Partial: true}, nil
	}
	runtime := install.Runtime
	// Hoisted dependencies lie beside the package, in the same node_modules.
	p := piapi.Package{Dir: install.Dir, Tree: strings.TrimSuffix(install.Dir, filepath.FromSlash("/"+install.Name))}
	p.Entries = slices.Concat(loaded.Names(evidence.Extensions), loaded.Broken)
	sources, err := a.collect(ctx, runtime, p)
	var usage apiuse.Usage
	if err == nil {
		usage, err = a.usage(ctx, runtime, sources)
	}
	if err != nil {
		return evidence.API{Partial: true}, []string{noteOf("The check of Pi's API did not run", err)}
	}
	if large := sources.TooLarge(); len(large) > 0 {
		api.Partial, notes = true, []string{"The check of Pi's API did not run on these files, which are too large: " + evidence.List(large) + "."}
	}
	history := apiHistory{a, runtime}
	if api.Mismatches, err = history.describe(ctx, usage.Mismatches); err != nil {
		api.Partial, notes = true, append(notes, noteOf("The API of other Pi releases could not be compared, so a removed member may go unreported", err))
	}
	if seekNeed {
		if api.Need, err = history.need(ctx, usage.Uses); err != nil {
			api.NeedUnknown, notes = true, append(notes, noteOf("Which Pi the package needs is not known", err))
		}
	}
	return api, notes
}

func noteOf(what string, cause error) string {
	return what + ": " + strings.TrimSuffix(evidence.FirstLine(cause.Error()), ".") + "."
}

// collect follows the imports of a package's entries.
func (a *APIChecker) collect(ctx context.Context, runtime sandbox.Runtime, p piapi.Package) (*piapi.Sources, error) {
	host, err := pi.HostOf(ctx, runtime)
	if err != nil {
		return nil, err
	}
	graph := a.inspector.walker.Walk(p.Dir, importEntries(p.Entries), imports.Host{Modules: host.Modules})
	p.Files = slices.Collect(maps.Keys(graph.Files))
	return piapi.Collect(p)
}

func importEntries(files []string) (entries []imports.Entry) {
	for _, file := range files {
		entries = append(entries, imports.Entry{File: file})
	}
	return entries
}

// A savedUsage is the last answer about one package on one Pi.
type savedUsage struct {
	Key   string
	Usage apiuse.Usage
}

// usage runs the compiler, unless this run or an earlier one has done that for the same content.
func (a *APIChecker) usage(ctx context.Context, runtime sandbox.Runtime, sources *piapi.Sources) (apiuse.Usage, error) {
	if sources.Empty() {
		return apiuse.Usage{}, nil
	}
	return a.usages.Get(ctx, usageKey{runtime.PackageDir, sources.Digest}, func() (usage apiuse.Usage, err error) {
		key := strings.Join([]string{piapi.Revision(), toolchain.CompilerVersion, runtime.PackageDir, sources.Digest}, " ")
		// A package has two files, as the libraries of its install can make the answer differ from that of CheckAhead.
		name := fmt.Sprintf("%s-%t.json", url.QueryEscape(a.inspector.contents.Manifest.Get("name").Str), sources.HasLibraries())
		file := filepath.Join(runtime.DataDir, "api", name)
		var saved savedUsage
		if data, err := os.ReadFile(file); err == nil && runtime.DataDir != "" && json.Unmarshal(data, &saved) == nil && saved.Key == key {
			return saved.Usage, nil
		}
		err = a.withCompiler(ctx, runtime, func(compiler piapi.Compiler) (err error) {
			usage, err = compiler.Check(ctx, sources, runtime.PackageDir)
			return err
		})
		if errors.Is(err, piapi.ErrNoDeclarations) {
			return usage, fmt.Errorf("Pi %s ships no type declarations", runtime.Version) //nolint:staticcheck // Pi is a name
		}
		if data, _ := json.Marshal(savedUsage{key, usage}); err == nil && runtime.DataDir != "" {
			_ = fsx.WriteFile(file, data, 0o644) // A read-only cache only costs time.
		}
		return usage, err
	})
}

// withCompiler gives use the compiler, set to run as any child in a sandbox does.
func (a *APIChecker) withCompiler(ctx context.Context, runtime sandbox.Runtime, use func(piapi.Compiler) error) error {
	typescript, err := a.cache.Compiler(ctx)
	if err != nil {
		return err
	}
	home, err := a.slot.Empty(runtime).NewHome(sandbox.HomeOptions{})
	if err != nil {
		return err
	}
	defer home.Close()
	node := pi.Command(home, "node")
	node.Path, node.Timeout = cmp.Or(runtime.Node, "node"), a.timeout
	return use(piapi.Compiler{Client: typescript.Client, Executable: typescript.Executable, Node: node})
}
