package toolchain_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

var (
	online  = toolchain.Options{}
	offline = toolchain.Options{Offline: true}
	first   = toolchain.Release{Version: "1.0.0", Package: agent}
)

func TestResolveSpansBothNames(t *testing.T) {
	w := newWorld(t)
	got, err := w.open(online).Resolve(t.Context(), []string{"latest, 1.0", "*", "v1.1.0"})
	want := []toolchain.Release{{Version: "0.73.1", Package: former}, first, {Version: "1.1.0", Package: agent}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("Resolve() = %v, %v; want %v", got, err, want)
	}
	if requests := w.registry.Requests(); len(requests) != 2 {
		t.Errorf("want one request for each name, got %v", requests)
	}
}

func TestResolveChoosesABun(t *testing.T) {
	cache := newWorld(t).open(online)
	got, err := cache.Resolve(t.Context(), []string{"latest+bun1.4.4", "latest+bun", "latest"})
	want := []toolchain.Release{
		{Version: "1.1.0", Package: agent}, {Version: "1.1.0+bun", Package: agent, Bun: "1.3.14"}, {Version: "1.1.0+bun1.4.4", Package: agent, Bun: "1.4.4"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("Resolve() = %v, %v; want %v", got, err, want)
	}
	if _, err := cache.Resolve(t.Context(), []string{"latest+bun1.4"}); err == nil || !strings.Contains(err.Error(), "names no version of Bun") {
		t.Errorf("a partial version of Bun gave %v", err)
	}
}

func TestUnmeetablePeersRunLatest(t *testing.T) {
	required, advisory, err := newWorld(t).open(online).Default(t.Context(), map[string]string{former: "^0.60.0"})
	if err != nil || len(required) != 1 || required[0].Version != "1.1.0" || advisory != nil {
		t.Errorf("Default() = %v, %v, %v", required, advisory, err)
	}
}

func TestCachedPiNeedsNoRegistry(t *testing.T) {
	w := newWorld(t)
	pi := w.get("1.1.0", online)
	if got := pi.Resolved["@earendil-works/pi-ai"]; got != "1.0.5" {
		t.Errorf("pi-ai is %q, want the lowest version that Pi allows", got)
	}
	if !fsx.Exists(pi.DataDir) || !fsx.Exists(pi.NPM) {
		t.Errorf("incomplete: %+v", pi)
	}
	if fsx.Exists(pi.Entry + ".map") {
		t.Error("the cache keeps a source map")
	}
	asked := len(w.registry.Requests())
	for spec, opts := range map[string]toolchain.Options{"1.1.0": online, "latest": offline, "1.1": offline} {
		if again := w.get(spec, opts); again.Root != pi.Root {
			t.Errorf("%s was installed again", spec)
		}
	}
	_, err := w.try("1.0.0", offline)
	w.wantError(err, false, "the cache lacks Pi 1.0.0 (it has 1.1.0)")
	if requests := w.registry.Requests()[asked:]; len(requests) > 0 {
		t.Errorf("the registry was asked for %v", requests)
	}

	w.registry.Close()
	w.get("latest", online)
	for _, uncached := range []string{"1.0.0", "1.2.0"} {
		_, err = w.try(uncached, online)
		w.wantError(err, false, "cannot reach")
	}
}

func TestOfflineWithAnEmptyCache(t *testing.T) {
	w := newWorld(t)
	_, _, err := w.open(offline).Default(t.Context(), nil)
	w.wantError(err, false, "no Pi is in the cache")
}

func TestRegistryFaultsLeaveNothing(t *testing.T) {
	for fault, want := range map[testkit.Fault]string{
		testkit.Down: "cannot reach", testkit.Slow: "sent nothing", testkit.Unauthorized: "refused the login",
		testkit.Broken: "HTTP 500", testkit.Stalled: "did not answer in time", testkit.Corrupt: "is not working",
	} {
		t.Run(string(fault), func(t *testing.T) {
			w := newWorld(t, "fetch-timeout="+map[testkit.Fault]string{testkit.Slow: "100", testkit.Stalled: "2000"}[fault])
			w.registry.Fail(fault)
			_, err := w.try("1.0.0", online)
			w.wantError(err, false, want)
			if items := w.open(online).List(); len(items) > 0 {
				t.Errorf("left behind: %v", items)
			}
		})
	}
}

func TestUnwritableCache(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir, "a file where the folder belongs")
	_, err := w.try("1.0.0", online)
	w.wantError(err, false, "set PIVERIFY_CACHE")
}

func TestEightRunsInstallOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("needs npm")
	}
	w := newWorld(t)
	pis, failures := make([]*toolchain.Pi, 8), make([]error, 8)
	var runs sync.WaitGroup
	for i := range pis {
		cache := w.open(online)
		runs.Go(func() { pis[i], failures[i] = cache.Get(t.Context(), first) })
	}
	runs.Wait()
	w.check(errors.Join(failures...))
	if slices.ContainsFunc(pis, func(pi *toolchain.Pi) bool { return pi.Root != pis[0].Root }) {
		t.Error("the runs got different installs")
	}
	w.mustRun(pis[0])
}

func TestCancelledInstallCanBeRetried(t *testing.T) {
	if testing.Short() {
		t.Skip("needs npm")
	}
	w := newWorld(t)
	w.registry.Fail(testkit.Stalled)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-w.registry.Stalls()
		cancel()
	}()
	cache := w.open(online)
	if _, err := cache.Get(ctx, first); !errors.Is(err, context.Canceled) {
		t.Fatalf("Get() = %v, want the context's error", err)
	}
	w.registry.Fail(testkit.Healthy)
	pi, err := cache.Get(t.Context(), first)
	w.check(err)
	w.mustRun(pi)
}

func TestDamageIsNoticedAndRebuilt(t *testing.T) {
	w := newWorld(t)
	pi := w.get("1.0.0", online)
	recordFile := filepath.Join(filepath.Dir(pi.Root), "entry.json")
	for name, damage := range map[string]func(){
		"a truncated entry":    func() { w.write(pi.Entry, "") },
		"a missing dependency": func() { w.check(os.RemoveAll(filepath.Join(pi.PackageDir, "..", "pi-ai"))) },
		"an emptied listing":   func() { w.write(pi.Root+".files", "") },
		"a garbled record":     func() { w.write(recordFile, "{") },
		"another platform":     func() { w.rewrite(recordFile, `"platform":"`, `"platform":"other-`) },
	} {
		damage()
		_, err := w.try("1.0.0", offline)
		w.wantError(err, false, "without --offline")
		old := pi
		if pi = w.get("1.0.0", online); fsx.Exists(old.Root) {
			t.Errorf("after %s, the old tree is still there", name)
		}
	}
}

func TestRepairFindsDamageOfTheSameSize(t *testing.T) {
	w := newWorld(t)
	pi := w.get("1.0.0", online)
	if rebuilt, err := w.open(online).Repair(t.Context(), first); rebuilt || err != nil {
		t.Fatalf("Repair() of a sound Pi = %t, %v", rebuilt, err)
	}
	w.rewrite(pi.Entry, "console", "cons\x00le")
	cache := w.open(online)
	if rebuilt, err := cache.Repair(t.Context(), first); !rebuilt || err != nil {
		t.Fatalf("Repair() = %t, %v", rebuilt, err)
	}
	pi, err := cache.Get(t.Context(), first)
	w.check(err)
	w.mustRun(pi)
}

func versionsOf(items []toolchain.Item) string {
	var versions []string
	for _, item := range items {
		versions = append(versions, item.Version)
	}
	return fmt.Sprint(versions)
}

func TestCleanSparesWhatIsInUseOrForeign(t *testing.T) {
	w := newWorld(t)
	w.get("1.0.0", online)
	w.get("1.1.0", online)
	foreign, alike := filepath.Join(w.dir, "notes.txt"), filepath.Join(w.dir, "toolchain-video", "cut.mp4")
	w.write(foreign, "mine")
	w.write(alike, "mine")
	running, err := w.open(online).Get(t.Context(), first)
	w.check(err)

	removed, inUse, err := w.open(online).Clean()
	w.check(err)
	if versionsOf(removed) != "[1.1.0]" || versionsOf(inUse) != "[1.0.0]" || !fsx.Exists(foreign) || !fsx.Exists(alike) {
		t.Errorf("removed %v, in use %v, foreign files kept: %t and %t", removed, inUse, fsx.Exists(foreign), fsx.Exists(alike))
	}
	w.mustRun(running)
}

func TestUnusedEntriesArePruned(t *testing.T) {
	w := newWorld(t)
	longAgo := time.Now().Add(-31 * 24 * time.Hour)
	for _, version := range []string{"0.73.1", "1.0.0"} {
		w.check(os.Chtimes(filepath.Dir(w.get(version, online).Root), longAgo, longAgo))
	}
	w.get("1.0.0", online)
	w.get("1.1.0", online)
	if got := versionsOf(w.open(online).List()); got != "[1.0.0 1.1.0]" {
		t.Errorf("the cache has %s, want all but the one that was not used again", got)
	}
}

func TestPathSpecs(t *testing.T) {
	w := newWorld(t)
	installed := w.get("1.0.0", online)
	modules := filepath.Join(installed.Root, "node_modules")
	launcher := filepath.Join(modules, ".bin", "launcher, with a comma")
	w.write(launcher, "#!/bin/sh\nexec node \"$basedir/../"+agent+"/dist/cli.js\" \"$@\"\n")
	for _, path := range []string{installed.Entry, installed.PackageDir, filepath.Join(modules, ".bin", "pi"), launcher} {
		if pi := w.get(path, offline); pi.Entry != installed.Entry || pi.Root != modules || pi.PackageDir != installed.PackageDir {
			t.Errorf("%s gives %+v", path, pi)
		}
	}

	both, err := w.open(offline).Resolve(t.Context(), []string{installed.Entry, "1.0.0"})
	if err != nil || len(both) != 2 || both[0] != first || both[1].Version != "1.0.0+local1" {
		t.Errorf("a path and a version that are the same release give %v, %v", both, err)
	}

	native := filepath.Join(t.TempDir(), "pi")
	w.write(native, "#!/bin/sh\necho 1.2.3\n")
	if pi := w.get(native, offline); pi.Node != "" || pi.NPM == "" || pi.Version != "1.2.3" {
		t.Errorf("an executable gives %+v", pi)
	}
	for content, want := range map[string]string{
		"#!/bin/sh\necho 0.60.0\n": "older than 0.73.1", "#!/bin/sh\necho hello\n": "gives no version", "#!/usr/bin/env node\n": "gives no version",
	} {
		w.write(native, content)
		_, err := w.try(native, offline)
		w.wantError(err, true, want)
	}
	_, err = w.try("./no/such/pi", offline)
	w.wantError(err, true, "there is no pi executable at ./no/such/pi")
}

func TestRealPi(t *testing.T) {
	pi := testkit.Pi(t, "1.10.0")
	result, err := proc.Run(t.Context(), proc.Spec{Path: pi.Node, Args: []string{pi.Entry, "--version"}, Env: []string{"HOME=" + t.TempDir(), "PI_OFFLINE=1"}})
	if err != nil || result.Output() != "1.10.0" || pi.Resolved["jiti"] == "" {
		t.Errorf("%+v printed %q: %v", pi, result.Output(), err)
	}
}
