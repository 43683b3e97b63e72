// Bench measures piverify beside a maintainer's own loop, and says whether each ratio holds.
//
//	go run ./internal/bench [-rounds N] [WORK...]
//
// docs/performance.md has the method and the current figures.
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

// A comparison holds when measured takes at most limit times as long as reference.
type comparison struct {
	name, title         string
	limit               float64
	reference, measured task
}

// A task edits its input, so that no cache can hold the whole answer, and then does its work once.
type task func(ctx context.Context) (sample, error)

// A sample is one timing. Memory is piverify's own peak in bytes, where that is known.
type sample struct {
	elapsed time.Duration
	memory  int64
}

func main() {
	rounds := flag.Int("rounds", 5, "timed rounds of each work; the median counts")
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
	fmt.Printf("%d CPUs, %s/%s, Node %s, median of %d\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, b.pis[0].NodeVersion, rounds)
	fmt.Println("| Work | Reference | piverify | Ratio | Target | piverify's memory |\n|---|---|---|---|---|---|")
	var missed []string
	for _, c := range b.comparisons() {
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		reference, measured, err := c.measure(ctx, max(1, rounds))
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		ratio := measured.elapsed.Seconds() / reference.elapsed.Seconds()
		fmt.Printf("| %s | %.1f s | %.1f s | %.2f | ≤ %g | %d MB |\n",
			c.title, reference.elapsed.Seconds(), measured.elapsed.Seconds(), ratio, c.limit, measured.memory/1e6)
		if ratio > c.limit || measured.memory > 150e6 {
			missed = append(missed, c.name)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("missed the target: %v", missed)
	}
	return nil
}

func (b *bench) comparisons() []comparison {
	const noTour = "--no-tour"
	small, large := fixture{name: "small", packages: 1}, fixture{name: "large", packages: 1, files: 100}
	return []comparison{
		{"tour", "one-file package, with the tour, against the loop", 1.2, b.loop(small), b.piverify(small)},
		{"small", "one-file package, against the loop", 0.85, b.loop(small), b.piverify(small, noTour)},
		{"large", "100-file package, second run, against the loop", 0.35, b.loop(large), b.piverify(large, noTour)},
		{
			"packages", "30 packages against 3", 10,
			b.piverify(fixture{name: "three", packages: 3}, noTour), b.piverify(fixture{name: "thirty", packages: 30}, noTour),
		},
		{
			"guards", "200 guard rows against 20", 3,
			b.piverify(fixture{name: "few", packages: 1, guards: 20}, noTour), b.piverify(fixture{name: "many", packages: 1, guards: 200}, noTour),
		},
	}
}

// measure takes the two tasks in turn, so that a change in the machine's load hits both. The first round is not counted.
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
	return summarize(samples[0][1:]), summarize(samples[1][1:]), nil
}

// summarize returns the median time and the highest memory.
func summarize(samples []sample) (summary sample) {
	var times []time.Duration
	for _, s := range samples {
		times, summary.memory = append(times, s.elapsed), max(summary.memory, s.memory)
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
