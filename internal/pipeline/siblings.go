package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// monorepo is what the packages of one run share.
type monorepo struct {
	configs  *configs
	shard    workspace.Shard
	resolver *sibling.Resolver
	// bystanders has a job for each member of a monorepo that no target means, and that may be needed as a sibling.
	bystanders []*job
	orders     memo.Map[*workspace.Workspace, []*workspace.Member]
	// checkout is held alone by a pack that runs scripts, since those rewrite manifests and clear shared folders.
	checkout sync.RWMutex
}

// membership is a job's part in that.
type membership struct {
	claimed, packed step
	// configured says that the job's config has been read, which a mere sibling puts off.
	configured bool
	// unchanged says that --since left it out.
	unchanged bool
	siblings  sibling.Set
	// stoodIn says that it was installed only for others to be loaded beside it.
	stoodIn bool
	// clashes are the findings that it shares with others, before the config has had its say.
	clashes []report.Finding
	// accompanied says that it was loaded beside every other package of its monorepo.
	accompanied bool
}

// A step runs once, whichever job needs it first.
type step struct {
	once sync.Once
	err  error
}

func (s *step) do(task func() error) error {
	s.once.Do(func() { s.err = guarded(task) })
	return s.err
}

func (v *verifier) jobOf(member *workspace.Member) *job {
	all := v.allJobs()
	return all[slices.IndexFunc(all, func(j *job) bool { return j.member == member })]
}

func (v *verifier) allJobs() []*job { return slices.Concat(v.jobs, v.bystanders) }

func (v *verifier) newResolver(released []*workspace.Member) *sibling.Resolver {
	return &sibling.Resolver{
		Released: released,
		Offline:  v.Offline,
		Open: func(ctx context.Context, member *workspace.Member) (*npm.Settings, string, error) {
			j := v.jobOf(member)
			if err := j.claimOnce(ctx); err != nil {
				return nil, "", err
			}
			scratch, err := j.slot.Scratch()
			return j.npm, scratch, err
		},
		Pack: func(ctx context.Context, member *workspace.Member) (*pack.Tarball, []report.Finding, error) {
			j := v.jobOf(member)
			if err := j.packOnce(ctx); err != nil || j.tarball != nil {
				return j.tarball, nil, err
			}
			j.mu.Lock()
			defer j.mu.Unlock()
			return nil, slices.Clone(j.findings), nil
		},
	}
}

func (j *job) claimOnce(ctx context.Context) error {
	return j.claimed.do(func() (err error) {
		if !j.configured {
			if j.config, err = j.v.configs.settings(j.member); err != nil {
				return err
			}
			j.config.Route = "" // a dependency comes from a registry, whatever it inherits
		}
		return j.claim(ctx)
	})
}

// packOnce packs the package, after the siblings whose scripts may build what it needs.
func (j *job) packOnce(ctx context.Context) error {
	return j.packed.do(func() error {
		if err := j.claimOnce(ctx); err != nil {
			return err
		}
		for _, earlier := range j.builtBefore() {
			_ = earlier.packOnce(ctx) // whoever needs that tarball meets the failure again
		}
		lock := j.v.checkout.RLocker()
		if j.runsScripts() {
			lock = &j.v.checkout
		}
		lock.Lock()
		defer lock.Unlock()
		return j.pack(ctx)
	})
}

func (j *job) runsScripts() bool {
	return j.config.Route != routeGit && (j.config.Pack.Command != "" || j.member.Manifest != nil && j.member.Manifest.RunsScripts())
}

// builtBefore returns the siblings that the package needs and that this run has reason to pack.
// Taking only those that are earlier in one order keeps a cycle from waiting for itself.
func (j *job) builtBefore() []*job {
	w, self := j.member.Workspace, []*workspace.Member{j.member}
	if w == nil || j.config.Route == routeGit {
		return nil
	}
	order, _ := j.v.orders.Get(context.Background(), w, func() ([]*workspace.Member, error) { return workspace.Order(w.Members), nil })
	needs, installs := workspace.Reach(self, (*workspace.Member).Needs), workspace.Reach(self, (*workspace.Member).Installs)
	var jobs []*job
	for _, m := range order[:slices.Index(order, j.member)] {
		if !slices.Contains(needs, m) {
			continue
		}
		earlier := j.v.jobOf(m)
		if slices.Contains(j.v.selected(), earlier) || slices.Contains(installs, m) && m.Manifest != nil && !m.Manifest.Private && earlier.builds() {
			jobs = append(jobs, earlier)
		}
	}
	return jobs
}

// builds is runsScripts for a job whose config another may be reading.
func (j *job) builds() bool {
	settings, _ := j.v.configs.settings(j.member)
	return settings.Pack.Command != "" || j.member.Manifest.RunsScripts()
}

// packWithSiblings packs the package and finds out what it gets from its monorepo.
func (j *job) packWithSiblings(ctx context.Context) (err error) {
	if err := j.packOnce(ctx); err != nil || j.tarball == nil {
		return err
	}
	if j.siblings, err = j.v.resolver.Resolve(ctx, j.member, j.tarball); err != nil {
		return err
	}
	j.addFindings(j.siblings.Findings...)
	for _, note := range j.siblings.Notes {
		j.addNote(note)
	}
	return nil
}

// noteUnpublished names, once for the run, the siblings that no registry has.
func (v *verifier) noteUnpublished() {
	var names []string
	for _, j := range v.selected() {
		for _, s := range j.siblings.Unpublished {
			if slices.Contains(v.resolver.Released, s.Member) {
				names = append(names, s.Member.Name+"@"+s.Member.Version)
			}
		}
	}
	if slices.Sort(names); len(names) > 0 && !v.Offline {
		v.note("Siblings that have to be published first were installed from their packed tarballs: %s.", strings.Join(slices.Compact(names), ", "))
	}
}

// installWithSiblings runs `pi install`, against a registry that has the package's unpublished siblings.
func (j *job) installWithSiblings(ctx context.Context, source sandbox.Source, options sandbox.InstallOptions) (*sandbox.Install, *report.Finding, error) {
	if len(j.siblings.Unpublished) == 0 || source.Tarball != j.tarball.Path {
		return j.slot.Install(ctx, source, options)
	}
	registry, err := sibling.Serve(ctx, j.npm, j.siblings.Unpublished, j.v.Offline)
	if err != nil {
		return nil, nil, err
	}
	defer registry.Close()
	options.Registry.Npmrc, options.Registry.Offline = registry.Npmrc(), false
	install, finding, err := j.slot.Install(ctx, source, options)
	if fault := registry.Err(); fault != nil {
		return nil, nil, errors.Join(ctx.Err(), fault)
	}
	return install, finding, err
}
