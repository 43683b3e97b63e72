package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/git"
	"github.com/piverify/piverify/sandbox"
)

// tryOtherInstalls installs the package in the ways in which some of its users
// will, and this machine did not. One Pi is enough: the newest required one that loads it.
func (j *job) tryOtherInstalls(ctx context.Context, inspector *inspect.Inspector) {
	j.noteBlockedScripts()
	for _, r := range slices.Backward(j.runs) {
		if r.advisory || r.err != nil || !r.inspection.Started {
			continue
		}
		if r.err = r.tryWithoutScripts(ctx, inspector); r.err != nil {
			return
		}
		// This route needs Git and the development dependencies' registry, which the package's own does not.
		if err := r.tryByGit(ctx, inspector); err != nil && !errors.Is(err, git.ErrNotTop) {
			j.notes = append(j.notes, "The Git install that the README offers was not tried: "+evidence.FirstLine(err.Error()))
		}
		return
	}
}

func (j *job) noteBlockedScripts() {
	var owners []string
	for _, r := range j.runs {
		for _, script := range r.portability.Scripts {
			if script.Blocked && !slices.Contains(owners, script.Package) {
				owners = append(owners, script.Package)
			}
		}
	}
	if len(owners) > 0 {
		j.notes = append(j.notes, "npm blocked the install scripts of "+evidence.List(owners)+", as it does from version 12. An older npm runs them.")
	}
}

func (r *piRun) tryWithoutScripts(ctx context.Context, inspector *inspect.Inspector) error {
	j := r.job
	// In a clone, npm 12 still runs the package's own scripts and those that it allows. No older npm can do the same.
	partly := j.contents.FromGit && (j.contents.BuildsOnInstall() || j.contents.Manifest.Get("allowScripts").Exists())
	if partly || !slices.ContainsFunc(r.install.Scripts, func(s sandbox.Script) bool { return !s.Blocked }) {
		return nil
	}
	options := j.installOptions(r.pi, "no scripts", j.own())
	options.NoScripts = true
	_, err := j.work(ctx, rankInspect, "load without install scripts", r.release.Version, func() (ok bool, err error) {
		install, fault, err := j.slot.Install(ctx, j.own().Source(), options)
		if fault != nil {
			return false, errors.New("the package installed once, and then not again: " + fault.Message)
		}
		if err == nil {
			r.portability.WithoutScripts, err = inspector.Load(ctx, install, j.timeout())
		}
		return err == nil && r.portability.WithoutScripts.Started, err
	})
	return err
}

// tryByGit installs the checkout as from a Git host, where prepare runs with no development dependency, and nothing else builds.
func (r *piRun) tryByGit(ctx context.Context, inspector *inspect.Inspector) error {
	j, m := r.job, r.job.member
	offer := inspect.GitOffer(&j.contents)
	// Pi clones a whole repository, so the offer of a monorepo's member is its root's to keep.
	isMember := m.Workspace != nil && m.Dir != m.Root() && !fsx.Exists(filepath.Join(m.Dir, ".git"))
	if offer == nil || j.contents.FromGit || m.Manifest == nil || m.Dir == "" || isMember {
		return nil
	}
	source, err := j.snapshot(ctx)
	if err != nil {
		return err
	}
	committed, err := git.List(ctx, source.Repository, "--git-dir=.", "ls-tree", "-r", "-z", "--name-only", source.Commit)
	if err != nil {
		return err
	}
	lacks := slices.DeleteFunc(slices.Clone(j.contents.Files), func(file string) bool {
		_, inCommit := slices.BinarySearch(committed, file) // Git lists paths in byte order
		return inCommit || offer.Pinned || evidence.Below("node_modules", file)
	})
	if len(lacks) == 0 && m.Manifest.Scripts["prepare"] == "" {
		return nil
	}
	_, err = j.work(ctx, rankInstall, "install by Git", r.release.Version, func() (ok bool, err error) {
		install, fault, err := j.slot.Install(ctx, source, j.installOptions(r.pi, "by Git", j.own()))
		if offer.Fault = fault; install == nil {
			return false, err
		}
		offer.Lacks = slices.DeleteFunc(lacks, func(file string) bool { return fsx.Exists(filepath.Join(install.Dir, file)) })
		if len(offer.Lacks) > 0 {
			offer.Inspection, err = inspector.Load(ctx, install, j.timeout())
		}
		return err == nil, err
	})
	if err == nil {
		r.portability.ByGit = offer
	}
	return err
}

// snapshot commits the checkout as it is now to a repository that the sandbox may read.
func (p *packing) snapshot(ctx context.Context) (source sandbox.Source, err error) {
	p.v.checkout.RLock()
	defer p.v.checkout.RUnlock()
	source.Name = p.tarball.Manifest.Name
	if source.Repository, err = p.slot.Scratch(); err == nil {
		source.Commit, err = git.Snapshot(ctx, p.member.Dir, source.Repository)
	}
	return source, err
}
