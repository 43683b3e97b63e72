package pipeline

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

// A job is the work on one package.
type job struct {
	v      *verifier
	index  int
	member *workspace.Member
	config config.Package
	// deferred says that the package is skipped only in this run, as by --since or --shard.
	deferred bool
	membership

	npm       *npm.Settings
	slot      *sandbox.Slot
	tarball   *pack.Tarball
	inspector *inspect.Inspector
	runs      []*run
	// background is work that is started early, and that the runs would otherwise do.
	background conc.WaitGroup

	installs   memo.Map[installKey, *installed]
	companions memo.Map[string, *pack.Tarball]

	// started says that the job had its turn; err, why it has no verdict.
	started bool
	err     error

	mu sync.Mutex
	// findings are those that hold for every Pi.
	findings []report.Finding
	notes    []string
	phases   []report.Phase
}

func (v *verifier) addJob(member *workspace.Member, settings config.Package) {
	v.jobs = append(v.jobs, &job{v: v, index: len(v.jobs), member: member, config: settings})
}

func (j *job) verify(ctx context.Context) {
	j.started = true
	j.err = guarded(func() error {
		if err := j.prepare(ctx); err != nil || j.tarball == nil || j.siblings.Blocked {
			return err
		}
		j.runAll(ctx)
		return nil
	})
	j.background.Wait()
	j.inspector = nil // its analysis is the bulk of a job's memory
}

// prepare packs the package while its Pis are fetched, and applies the rules that need no Pi.
func (j *job) prepare(ctx context.Context) error {
	if err := j.claimOnce(ctx); err != nil {
		return err
	}
	for _, r := range j.runs {
		j.background.Go(func() { _, _ = j.pi(ctx, r.release) }) // the run meets any error again
	}
	if err := j.packWithSiblings(ctx); err != nil || j.tarball == nil {
		j.runs = nil
		return err
	}
	j.inspector = inspect.New(inspect.Package{Tarball: j.tarball, Checkout: j.member.Dir, Expect: j.config.Expect, Fails: j.staysAnError})
	j.addFindings(j.inspector.Tarball()...)
	if j.siblings.Blocked {
		j.runs = nil
		return nil
	}
	j.background.Go(func() {
		_ = j.v.pool.do(ctx, j.index, stageInstall, func() error { j.inspector.ReadAhead(); return nil }) // a failure costs only time
	})
	return j.resolveDefault(ctx)
}

// claim reads the user's npm settings, and takes a sandbox that hides them and the checkout.
func (j *job) claim(ctx context.Context) (err error) {
	if j.npm, err = npm.Load(ctx, cmp.Or(j.member.Dir, ".")); err != nil {
		return err
	}
	allowed := j.config.Sandbox
	secrets := j.npm.Secrets()
	for _, name := range slices.Concat(allowed.Env, j.liveEnv()) {
		secrets = append(secrets, os.Getenv(name))
	}
	j.v.secrets.Add(secrets...)
	options := sandbox.Options{Read: allowed.Read, Env: allowed.Env, Hosts: allowed.Hosts, Keep: j.v.Keep, Secrets: secrets}
	if allowed.AnyHost {
		options.Hosts = []string{"*"}
	}
	for _, path := range append(j.npm.SecretFiles(), j.member.Dir, j.member.Root()) {
		if path != "" {
			options.Hide = append(options.Hide, fsx.Real(path))
		}
	}
	j.slot, err = sandbox.Claim(ctx, cmp.Or(j.member.Dir, j.member.Spec, fsx.Real(j.member.File)), options)
	return err
}

func (j *job) liveEnv() []string {
	var names []string
	for _, scenario := range j.config.Playbook.Scenarios {
		if j.playsLive(scenario) {
			names = append(names, scenario.Live.Env...)
		}
	}
	return names
}

func (j *job) playsLive(scenario smoke.Scenario) bool {
	return scenario.Live != nil && j.v.Live != ""
}

func (j *job) pack(ctx context.Context) error {
	phase, err := j.work(ctx, stagePack, "pack", "", func() (bool, error) {
		tarball, findings, err := j.packMember(ctx, j.member, j.config)
		j.tarball = tarball
		j.addFindings(findings...)
		return tarball != nil, err
	})
	j.phases = append(j.phases, phase)
	return err
}

// packMember gets a member's tarball into this job's sandbox.
func (j *job) packMember(ctx context.Context, member *workspace.Member, settings config.Package) (*pack.Tarball, []report.Finding, error) {
	scratch, err := j.slot.Scratch()
	if err != nil {
		return nil, nil, err
	}
	options := pack.Options{Scratch: scratch, Command: settings.Pack.Command, Folder: settings.Pack.Dir, Root: member.Root(), Offline: j.v.Offline}
	switch {
	case member.Spec != "":
		return pack.Published(ctx, member.Spec, options)
	case member.File != "":
		return pack.File(ctx, member.File, options)
	case settings.Route == routeGit:
		return pack.Git(ctx, member.Dir, options)
	}
	return pack.Dir(ctx, member.Dir, options)
}

// runAll runs every version. They share installs, which is sound as long as
// the package writes nothing there; those that it wrote to are run again, apart.
func (j *job) runAll(ctx context.Context) {
	// A live scenario costs money, so it must never need a second run.
	apart := slices.ContainsFunc(j.config.Playbook.Scenarios, j.playsLive)
	each(j.runs, func(r *run) { r.play(ctx, apart) })
	var changed memo.Map[*installed, bool]
	again := slices.DeleteFunc(slices.Clone(j.runs), func(r *run) bool {
		written, _ := changed.Get(ctx, r.installed, func() (bool, error) {
			return r.installed != nil && r.installed.install != nil && r.installed.install.Changed(), nil
		})
		return !written
	})
	if apart || len(again) == 0 || ctx.Err() != nil {
		return
	}
	j.addNote("The package writes into its own installed folder, which an update replaces. It was run again with a fresh copy for each Pi process.")
	each(again, func(r *run) { r.play(ctx, true) })
}

func each[T any](items []T, do func(T)) {
	var group conc.WaitGroup
	for _, item := range items {
		group.Go(func() { do(item) })
	}
	group.Wait()
}

func (j *job) timeout() time.Duration {
	return cmp.Or(j.v.Timeout, j.config.Timeout, pi.DefaultTimeout)
}

func (j *job) addFindings(findings ...report.Finding) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.findings = append(j.findings, findings...)
}

func (j *job) addNote(note string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}

// inputError returns a mistake of the caller's that showed only once the work had begun.
func (j *job) inputError() error {
	errs := []error{j.err}
	for _, r := range j.runs {
		errs = append(errs, r.err)
		for _, played := range r.scenarios {
			errs = append(errs, played.err)
		}
	}
	if i := slices.IndexFunc(errs, isInput); i >= 0 {
		return errs[i]
	}
	return nil
}

func (j *job) close() {
	if j.slot == nil {
		return
	}
	if err := j.slot.Close(); err != nil {
		j.v.Log.Warn("the next run will clean up this sandbox", "cause", err)
	}
}
