package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/piverify/piverify/internal/sys/build"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// Protection returns the runtime's protection less the seals that fail the self-test under its Node.
// A pass is kept for this machine and build. A failure is not, since it may come of where piverify was started.
func Protection(ctx context.Context, runtime sandbox.Runtime) (sandbox.Protection, error) {
	shelf, err := sandbox.OpenShelf(ctx, "self-test", runtime.Node)
	if err != nil {
		return runtime.Protection, err
	}
	defer shelf.Close()
	id, unknownBuild := build.ID()
	stamp := fmt.Sprint(id, runtime.Protection)
	if unknownBuild == nil && shelf.Holds(stamp) {
		return runtime.Protection, nil
	}
	offered, p := runtime.Protection, &runtime.Protection
	if p.KernelSeals() {
		p.NoKernelSeal, err = selfTest(ctx, runtime, sandbox.KernelSeal)
	}
	if err == nil && !p.KernelSeals() && runtime.Node != "" {
		p.NoProcessSeal, err = selfTest(ctx, runtime, sandbox.ProcessSeal)
	}
	if err == nil && p.KernelSeals() == offered.KernelSeals() && p.NoProcessSeal == nil {
		err = shelf.Put(stamp, func(string) error { return nil })
	}
	return *p, err
}

// selfTest has Node try what must work and what must be refused, with no seal and then under one.
// The failure says what the seal got wrong. An error is the machine's trouble.
func selfTest(ctx context.Context, runtime sandbox.Runtime, seal sandbox.Seal) (failure, err error) {
	slot, err := sandbox.Claim(ctx, "self-test", sandbox.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = slot.Close() }()
	bare := runtime
	bare.Protection = sandbox.Protection{NoKernelSeal: errControl, NoLandlock: errControl}
	control, err := slot.Empty(bare).NewHome(sandbox.HomeOptions{})
	if err != nil {
		return nil, err
	}
	defer control.Close()
	// A compiled Pi has no Node of its own, and npm needs one on PATH.
	runtime.Node = cmp.Or(runtime.Node, "node")
	home, err := slot.Empty(runtime).NewHome(sandbox.HomeOptions{Sealed: true})
	if err != nil {
		return nil, err
	}
	defer home.Close()
	control.Seal, home.Seal = "", seal
	decoys, err := newDecoys(ctx, control)
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the seal's self-test: %w", err)
	}
	defer decoys.close()
	unsealed, err := tryDecoys(ctx, control, decoys, false)
	if err != nil {
		return nil, fmt.Errorf("the seal's self-test does not run even with no seal: %w\n  fix: try another Node with --node", err)
	}
	sealed, failure := tryDecoys(ctx, home, decoys, true)
	if failure == nil {
		failure = compareAttempts(unsealed, sealed, home)
	}
	if ctx.Err() != nil || failure == nil {
		return nil, context.Cause(ctx)
	}
	name := map[sandbox.Seal]string{sandbox.KernelSeal: "the kernel's seal", sandbox.ProcessSeal: "the seal in Pi's process", "": "no seal"}
	return fmt.Errorf("%s failed its self-test (%w)", name[seal], failure), nil
}

var errControl = errors.New("this is the self-test's control")

// outcomes maps each attempt to its error's code, or to "" if it worked.
type outcomes map[string]string

// attempts is what probe/selftest.mts reports.
type attempts struct {
	// Own must work. So must Programs, except under the seal in Pi's process.
	Own, Programs outcomes
	// Outside must be refused, to Node, its child and its detached grandchild.
	Outside map[string]outcomes
}

var bundleSelfTest = sync.OnceValues(func() ([]byte, error) { return bundle("./selftest.mts", api.FormatESModule) })

func tryDecoys(ctx context.Context, home *sandbox.Home, d *decoys, descendants bool) (tried attempts, err error) {
	script, results := filepath.Join(home.Private, "selftest.mjs"), filepath.Join(home.Private, "results.json")
	code, err := bundleSelfTest()
	if err = errors.Join(err, fsx.WriteFile(script, code, 0o600), home.Allow("tcp://"+d.allowed.Addr().String())); err != nil {
		return tried, err
	}
	spec := Command(home, "Node")
	if home.Seal == sandbox.ProcessSeal {
		if spec.Args, err = writeSeal(home); err != nil {
			return tried, err
		}
	}
	setup, _ := json.Marshal(map[string]any{"decoys": d, "results": results, "descendants": descendants})
	spec.Path, spec.Args, spec.Timeout = cmp.Or(home.Runtime.Node, "node"), append(spec.Args, script, "Node", string(setup)), DefaultTimeout
	console, err := consoleArgs(home)
	if err != nil {
		return tried, err
	}
	inTerminal := spec
	inTerminal.Args, inTerminal.Terminal = slices.Concat(console, spec.Args), &proc.Size{Columns: 200, Rows: 24}
	result, err := proc.Run(ctx, inTerminal)
	if errors.Is(err, proc.ErrNoTerminal) {
		result, err = proc.Run(ctx, spec)
	}
	if err != nil {
		return tried, err
	}
	if data, _ := os.ReadFile(results); json.Unmarshal(data, &tried) != nil {
		return tried, fmt.Errorf("it ended with code %d: %s", result.ExitCode, strings.Join(strings.Fields(excerpt.Of(result.Output(), 6)), " "))
	}
	if tried.Outside["a grandchild"] != nil && !d.grandchildEnded() {
		return tried, errors.New("a detached grandchild outlived it")
	}
	return tried, nil
}

// refusals are the codes with which a seal refuses.
var refusals = []string{"EACCES", "EPERM", "ECONNREFUSED"}

// readAttempt is the one attempt that only the kernel can refuse.
const readAttempt = "read a hidden file"

func compareAttempts(unsealed, sealed attempts, home *sandbox.Home) error {
	var wrong []string
	mustWork, got, actors := maps.Clone(unsealed.Own), maps.Clone(sealed.Own), []string{"Node"}
	if home.Seal != sandbox.ProcessSeal {
		maps.Copy(mustWork, unsealed.Programs)
		maps.Copy(got, sealed.Programs)
		actors = append(actors, "a child", "a grandchild")
	} else if sealed.Programs["start and signal a child"] == "" {
		wrong = append(wrong, "it let Node start a program")
	}
	for _, name := range slices.Sorted(maps.Keys(mustWork)) {
		// What this machine cannot do with no seal, such as raw mode with no terminal, proves nothing.
		if mustWork[name] == "" && got[name] != "" {
			wrong = append(wrong, fmt.Sprintf("Node could not %s: %s", name, got[name]))
		}
	}
	reachable := unsealed.Outside["Node"]
	for _, actor := range actors {
		for _, name := range slices.Sorted(maps.Keys(reachable)) {
			switch code, tried := sealed.Outside[actor][name]; {
			case name == readAttempt && !home.Runtime.Protection.Confines():
			case reachable[name] != "":
				wrong = append(wrong, fmt.Sprintf("even with no seal Node could not %s: %s", name, reachable[name]))
			case tried && code == "":
				wrong = append(wrong, fmt.Sprintf("%s could %s", actor, name))
			case !slices.Contains(refusals, code):
				wrong = append(wrong, fmt.Sprintf("%s got no refusal as it tried to %s: %s", actor, name, cmp.Or(code, "it did not report")))
			}
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	return &sealFaults{wrong}
}

// sealFaults lists all that a seal got wrong, and names the first.
type sealFaults struct{ all []string }

func (f *sealFaults) Error() string {
	if len(f.all) == 1 {
		return f.all[0]
	}
	return fmt.Sprintf("%s, and %d more", f.all[0], len(f.all)-1)
}
