package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/git"
)

// baselineCommit returns the top of the package's repository, and the commit there that the baseline names.
func (j *job) baselineCommit(ctx context.Context, ref string) (top, commit string, err error) {
	if j.member.Dir == "" {
		return "", "", j.baselineMistake("needs the package's folder", "verify the folder, or give the baseline as a version or a .tgz.")
	}
	if top, err = git.Run(ctx, j.member.Dir, "rev-parse", "--show-toplevel"); git.Refused(err) {
		return "", "", j.baselineMistake("needs a Git repository, and "+evidence.FirstLine(err.Error()), "give the baseline as a version, a .tgz or a folder.")
	} else if err != nil {
		return "", "", err
	}
	if commit, err = git.Commit(ctx, top, ref); git.Refused(err) {
		err = j.baselineMistake("is no commit of this repository",
			"check the name, and fetch its history: on GitHub Actions, give actions/checkout `fetch-depth: 0` and use origin/BRANCH.")
	}
	return fsx.Real(top), commit, err
}

// checkBaselineRefs comes before any work, so that a mistake there is refused at once.
func (v *verifier) checkBaselineRefs(ctx context.Context) error {
	for _, j := range v.selected() {
		if ref, isRef := config.GitRef(j.baselineSpec()); isRef {
			if _, _, err := j.baselineCommit(ctx, ref); err != nil {
				return err
			}
		}
	}
	return nil
}

// committedBaseline finds the package in a copy of its repository at a ref.
func (j *job) committedBaseline(ctx context.Context, ref string) (*workspace.Member, error) {
	top, commit, err := j.baselineCommit(ctx, ref)
	if err != nil {
		return nil, err
	}
	scratch, err := j.slot.Scratch()
	if err == nil {
		scratch = fsx.Real(scratch)
		err = git.Checkout(ctx, top, commit, scratch)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot check out the baseline %s: %w", ref, err)
	}
	inCopy := func(dir string) string {
		if name, err := filepath.Rel(top, fsx.Real(dir)); err == nil && filepath.IsLocal(name) {
			return filepath.Join(scratch, name)
		}
		return scratch
	}
	// A member may have moved within its monorepo.
	root, dir := cmp.Or(j.member.Root(), j.member.Dir), inCopy(j.member.Dir)
	if !fsx.Exists(filepath.Join(dir, evidence.ManifestFile)) {
		dir = inCopy(root)
	}
	if !fsx.Exists(filepath.Join(dir, evidence.ManifestFile)) {
		return nil, noBaseline(j.baselineSpec() + " has no package here, so this is a first release.")
	}
	err = lendModules(root, inCopy(root), scratch)
	for _, m := range cmp.Or(j.member.Workspace, &workspace.Workspace{}).Members {
		err = errors.Join(err, lendModules(m.Dir, inCopy(m.Dir), scratch))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot check out the baseline %s: %w", ref, err)
	}
	return j.baselineIn(dir)
}

// lendModules lets the copy's pack scripts use what is installed in the checkout. Each package gets
// a link of its own, so that a script which empties node_modules removes only links.
func lendModules(from, to, copyTop string) error {
	if !fsx.Exists(filepath.Join(to, evidence.ManifestFile)) {
		return nil
	}
	from, to = filepath.Join(from, "node_modules"), filepath.Join(fsx.Real(to), "node_modules")
	if _, err := os.Lstat(to); err == nil || !fsx.Within(copyTop, to) {
		return nil
	}
	var names []string
	for _, pattern := range []string{"[^.@]*", "@*/*", ".bin/*"} {
		matches, _ := fs.Glob(os.DirFS(from), pattern) // The patterns are sound.
		names = append(names, matches...)
	}
	for _, name := range names {
		if module := fsx.Real(filepath.Join(from, name)); fsx.Exists(module) {
			if err := fsx.LinkOrCopy(module, filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
