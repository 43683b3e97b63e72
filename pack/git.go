package pack

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/git"
	"github.com/piverify/piverify/internal/sys/untar"
	"github.com/piverify/piverify/report"
)

// Git takes the tree that is committed at HEAD, as `pi install git:…` would
// clone it. No script runs, and "files" has no effect.
func Git(ctx context.Context, dir string, options Options) (*Tarball, []report.Finding, error) {
	dir = fsx.Real(dir)
	commit, err := headOf(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	clone := filepath.Join(fsx.Real(options.Scratch), "package")
	t := &Tarball{Dir: clone, Repository: clone, Commit: commit, Integrity: "git-" + commit, Packer: "git"}
	if err := t.listCommit(ctx, dir); err != nil {
		return nil, nil, describe("the committed tree", err)
	}
	if err := t.clone(ctx, dir); err != nil {
		return nil, nil, describe("the committed tree", err)
	}
	if findings, err := t.readCommittedManifest(dir); findings != nil || err != nil {
		return nil, findings, err
	}
	if changes, _ := git.List(ctx, dir, "status", "--porcelain", "--no-renames", "-z"); len(changes) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("verified commit %.12s; the checkout's uncommitted changes (%d) were not verified", commit, len(changes)))
	}
	return t, nil, nil
}

func headOf(ctx context.Context, dir string) (string, error) {
	top, err := git.Run(ctx, dir, "rev-parse", "--show-toplevel")
	switch {
	case git.Refused(err) && strings.Contains(err.Error(), "not a git repository"):
		return "", &report.InputError{Message: "the route is git, but " + dir + " is in no Git repository", Fix: "commit the package, or set `route: npm`."}
	case err != nil:
		return "", err
	case fsx.Real(top) != dir:
		return "", &report.InputError{
			Message: "the route is git, but Pi installs whole repositories and " + dir + " is not the root of one",
			Fix:     "verify " + top + ", or set `route: npm` for this package.",
		}
	}
	commit, err := git.Run(ctx, dir, "rev-parse", "--verify", "HEAD^{commit}")
	if git.Refused(err) {
		return "", &report.InputError{Message: "the route is git, but " + dir + " has no commit yet", Fix: "commit the package first."}
	}
	return commit, err
}

// listCommit applies the limits before anything is written. Submodules are left
// out, since a plain clone leaves them empty.
func (t *Tarball) listCommit(ctx context.Context, dir string) error {
	entries, err := git.List(ctx, dir, "ls-tree", "-r", "--long", "-z", t.Commit)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 4 && fields[1] == "blob" { // mode, type, object, size
			size, _ := strconv.ParseInt(fields[3], 10, 64)
			t.Size += size
			t.Files = append(t.Files, name)
		}
	}
	slices.Sort(t.Files)
	switch {
	case len(t.Files) > MaxFiles:
		return &untar.LimitError{What: fmt.Sprintf("%d files", MaxFiles)}
	case t.Size > MaxUnpackedSize:
		return &untar.LimitError{What: fmt.Sprintf("%d MiB of files", MaxUnpackedSize>>20)}
	}
	return nil
}

// clone makes a repository that the sandbox may read, as it may not read the
// checkout. `git archive` would not do: it honours export-ignore, and a clone does not.
func (t *Tarball) clone(ctx context.Context, dir string) error {
	if err := os.MkdirAll(t.Repository, 0o755); err != nil {
		return err
	}
	for _, args := range [][]string{
		{
			"clone", "--quiet", "--no-local", "--no-checkout", "--depth=1", "--template=",
			"--config=core.hooksPath=" + os.DevNull, "--upload-pack=" + git.UploadPack(dir), "--", dir, ".",
		},
		{"checkout", "--quiet", "-B", "main", t.Commit},
	} {
		if _, err := git.Run(ctx, t.Repository, args...); err != nil {
			return err
		}
	}
	return nil
}

// readCommittedManifest fills in what a Git install does not need: a name, a version, even the file.
func (t *Tarball) readCommittedManifest(dir string) (findings []report.Finding, err error) {
	if slices.Contains(t.Files, manifestFile) {
		t.Manifest, findings, err = ReadManifest(t.Dir)
	} else {
		t.Manifest, findings = parseManifest([]byte("{}"))
	}
	if t.Manifest != nil && !namePattern.MatchString(t.Manifest.Name) {
		t.Manifest.Name = filepath.Base(dir)
	}
	if t.Manifest != nil {
		t.Manifest.Version = cmp.Or(t.Manifest.Version, fmt.Sprintf("0.0.0-g%.7s", t.Commit))
	}
	return findings, err
}
