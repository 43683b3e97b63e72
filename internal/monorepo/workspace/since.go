package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/git"
	"github.com/piverify/piverify/report"
)

// sharedFiles, in a monorepo's root, can change every member's tarball or
// verdict. Lock files are not among them: users' installs never see one.
var sharedFiles = []string{
	"piverify.yaml", "piverify.yml", "package.json", "pnpm-workspace.yaml", ".yarnrc.yml",
	".npmrc", ".npmignore", ".gitignore", "tsconfig.json", "tsconfig.base.json",
}

// Since skips the members that have not changed since the branch left ref, and
// need no sibling that has. Uncommitted and untracked files count, and so does
// any of the files in also, such as the config. Tarballs and published packages
// have no history and stay selected.
func Since(ctx context.Context, members []*Member, ref string, also ...string) error {
	history := history{ref: ref, changes: map[string][]string{}}
	for _, m := range Selected(members) {
		if m.Dir == "" {
			continue
		}
		changed, err := history.changed(ctx, cmp.Or(m.Root(), m.Dir))
		if err != nil {
			return err
		}
		affected := Reach([]*Member{m}, (*Member).Needs)
		if !slices.ContainsFunc(changed, func(file string) bool {
			return slices.Contains(also, file) || slices.ContainsFunc(affected, func(a *Member) bool { return a.touchedBy(file) })
		}) {
			m.Skip = "unchanged since " + ref
		}
	}
	return nil
}

// touchedBy counts a nested member's file for the package around it too, which may pack it.
func (m *Member) touchedBy(file string) bool {
	return fsx.Within(m.Dir, file) || fsx.Within(file, m.Dir) || // the second is a submodule that moved
		(filepath.Dir(file) == m.Root() && slices.Contains(sharedFiles, filepath.Base(file)))
}

type history struct {
	ref     string
	changes map[string][]string
}

// changed returns the absolute paths that differ in the repository around dir.
func (h history) changed(ctx context.Context, dir string) ([]string, error) {
	if files, known := h.changes[dir]; known {
		return files, nil
	}
	top, err := git.Run(ctx, dir, "rev-parse", "--show-toplevel")
	if git.Refused(err) && strings.Contains(err.Error(), "not a git repository") {
		return nil, &report.InputError{Message: "--since needs Git history, and " + dir + " is in no repository", Fix: "run without --since."}
	}
	if err != nil {
		return nil, err
	}
	base, err := h.base(ctx, top)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, args := range [][]string{
		// With no rename detection, a file that moved counts for both packages.
		{"diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", base, "--"},
		{"ls-files", "--others", "--exclude-standard", "-z"},
	} {
		names, err := git.List(ctx, top, args...)
		if err != nil {
			return nil, err
		}
		files = append(files, names...)
	}
	top = fsx.Real(top)
	for i, name := range files {
		files[i] = filepath.Join(top, filepath.FromSlash(name))
	}
	h.changes[dir] = files
	return files, nil
}

// base returns the commit where HEAD left the ref, so that others' later work does not count.
func (h history) base(ctx context.Context, top string) (string, error) {
	const fix = "check the name, and fetch its history: on GitHub Actions, give actions/checkout `fetch-depth: 0` and use origin/BRANCH."
	commit, err := git.Run(ctx, top, "rev-parse", "--verify", "--end-of-options", h.ref+"^{commit}")
	if git.Refused(err) {
		return "", &report.InputError{Message: fmt.Sprintf("--since %s: this repository has no such commit", h.ref), Fix: fix}
	}
	if err != nil {
		return "", err
	}
	base, err := git.Run(ctx, top, "merge-base", commit, "HEAD")
	if git.Refused(err) {
		return "", &report.InputError{Message: fmt.Sprintf("--since %s: it shares no history with HEAD", h.ref), Fix: fix}
	}
	return base, err
}
