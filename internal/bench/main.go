// Bench measures piverify beside a maintainer's own loop, and says whether each ratio holds.
//
//	go run ./internal/bench [-rounds N] [WORK...]
//
// docs/accuracy.md has the method and the current figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

var versions = []string{"0.85.1", "1.6.0", "1.10.0"}

// published is a real package with dependencies, tools, commands and hooks.
const published = "@aliou/pi-processes@0.12.0"

// A comparison holds when measured takes at most limit times as long as reference. With no limit it only informs.
type comparison struct {
	name, title         string
	limit               float64
	reference, measured task
}

// A task prepares its input, mostly with an edit that no cached pass has, and then does its work once.
type task func(ctx context.Context) (sample, error)

// A sample is one timing.
type sample struct {
	elapsed time.Duration
	// memory is piverify's own peak, and disk the size of its cache, in bytes, where they are known.
	memory, disk int64
}

func main() {
	rounds := flag.Int("rounds", 5, "rounds of each work after one to warm up; with 0, that one counts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *rounds, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int, names []string) error {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { _ = fsx.RemoveAll(dir) }()
	b := &bench{dir: dir, binary: filepath.Join(dir, "piverify")}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	fmt.Printf("%d CPUs, %s/%s, Node %s, median of %d\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, b.pis[0].NodeVersion, max(1, rounds))
	fmt.Println("| Work | Reference | piverify | Ratio | Target | piverify's memory |\n|---|---|---|---|---|---|")
	var missed []string
	for _, c := range b.comparisons() {
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		reference, measured, err := c.measure(ctx, max(0, rounds))
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		ratio := measured.elapsed.Seconds() / reference.elapsed.Seconds()
		title, target := c.title, ""
		if measured.disk > 0 {
			title += fmt.Sprintf("; it fills %d MB", measured.disk/1e6)
		}
		if c.limit > 0 {
			target = fmt.Sprintf("≤ %g", c.limit)
		}
		fmt.Printf("| %s | %.1f s | %.1f s | %.2f | %s | %d MB |\n", title, reference.elapsed.Seconds(), measured.elapsed.Seconds(), ratio, target, measured.memory/1e6)
		if c.limit > 0 && ratio > c.limit || measured.memory > 150e6 {
			missed = append(missed, c.name)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("missed the target: %v", missed)
	}
	return nil
}

func (b *bench) comparisons() []comparison {
	small, large := fixture{name: "small", packages: 1}, fixture{name: "large", packages: 1, files: 100}
	// A first run of these takes minutes, so it is timed once for both of its rows.
	thirty := fixture{name: "thirty", packages: 30}
	allThirty := once(b.piverify(thirty))
	return []comparison{
		{"small", "one-file package, against the loop", 1.2, b.loop(small), b.piverify(small)},
		{"no-tour", "the same with `--no-tour`", 0, b.loop(small), b.piverify(small, "--no-tour")},
		{"large", "100 files after an edit, against the loop", 0.35, b.loop(large), b.piverify(large)},
		{"unchanged", "a second run with nothing changed, against the loop", 0.3, b.loop(small), b.unchanged(fixture{name: "same", packages: 1})},
		{"watch", "`--watch`, from a save to the fault, against the loop", 0.2, b.loop(small), b.watch(small)},
		{"packages", "30 packages against 3", 10, b.piverify(fixture{name: "three", packages: 3}), allThirty},
		{"changed", "30 packages with one changed, against a first run", 0.15, allThirty, b.oneChanged(thirty)},
		{"files", "100 files against 10", 10, b.piverify(fixture{name: "ten", packages: 1, files: 10}), b.piverify(large)},
		{"tools", "200 tools against 20", 10, b.piverify(fixture{name: "tools", packages: 1, tools: 19}), b.piverify(fixture{name: "tools", packages: 1, tools: 199})},
		{"guards", "200 guard rows against 20", 3, b.piverify(fixture{name: "few", packages: 1, guards: 20}), b.piverify(fixture{name: "many", packages: 1, guards: 200})},
		{"session", "a further session of `piverify/test`, against a bare start of Pi", 1.5, b.bareStart(small), b.session(small)},
		{"baseline", "one-file package with `--baseline`, against its run without", 1.7, b.piverify(small), b.withBaseline(small)},
		{"published", "`" + published + "`, against its run with `--no-tour`", 0, b.published("--no-tour"), b.published()},
		{"first", "one-file package on empty caches, against full ones", 0, b.piverify(small), b.firstRun(small)},
	}
}

// once returns a task that repeats its first sample.
func once(t task) task {
	var first sample
	return func(ctx context.Context) (_ sample, err error) {
		if first.elapsed == 0 {
			first, err = t(ctx)
		}
		return first, err
	}
}

// measure takes the two tasks in turn, so that a change in the machine's load hits both. The first of several rounds is not counted.
func (c comparison) measure(ctx context.Context, rounds int) (reference, measured sample, err error) {
	var samples [2][]sample
	for range rounds + 1 {
		for i, task := range []task{c.reference, c.measured} {
			s, err := task(ctx)
			if err != nil {
				return sample{}, sample{}, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	first := min(1, rounds)
	return summarize(samples[0][first:]), summarize(samples[1][first:]), nil
}

// summarize returns the median time and the highest sizes.
func summarize(samples []sample) (summary sample) {
	var times []time.Duration
	for _, s := range samples {
		times = append(times, s.elapsed)
		summary.memory, summary.disk = max(summary.memory, s.memory), max(summary.disk, s.disk)
	}
	slices.Sort(times)
	summary.elapsed = times[len(times)/2]
	return summary
}

// succeed runs a program, and returns its output if it exits with 0.
func succeed(ctx context.Context, spec proc.Spec) (string, error) {
	result, err := proc.Run(ctx, spec)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s %v exited with %d:\n%s", spec.Path, spec.Args, result.ExitCode, result.Output())
	}
	return result.Stdout, err
}
