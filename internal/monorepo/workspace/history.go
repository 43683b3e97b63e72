package workspace

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/git"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// A history compares working trees with the commit where each left a ref.
type history struct {
	ref     string
	changes map[string][]change
}

// A change is a file that was added, edited or deleted.
type change struct {
	// path is absolute, and top is the root of its repository.
	path, top string
	// dropsName says that it is a package.json that no longer gives the name that it gave.
	dropsName bool
}

// changed returns what differs in the repository around dir.
func (h history) changed(ctx context.Context, dir string) ([]change, error) {
	if changes, known := h.changes[dir]; known {
		return changes, nil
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
	var changes []change
	for _, name := range files {
		c := change{path: filepath.Join(top, filepath.FromSlash(name)), top: top}
		if path.Base(name) == "package.json" {
			before, err := git.Run(ctx, top, "cat-file", "blob", base+":"+name)
			if err != nil && !git.Refused(err) { // a new file is refused
				return nil, err
			}
			was := gjson.Get(before, "name").Str
			now, _, _ := pack.ReadManifest(filepath.Dir(c.path))
			c.dropsName = was != "" && (now == nil || now.Name != was)
		}
		changes = append(changes, c)
	}
	h.changes[dir] = changes
	return changes, nil
}

// base returns the commit where HEAD left the ref, so that others' later work does not count.
func (h history) base(ctx context.Context, top string) (string, error) {
	const fix = "check the name, and fetch its history: on GitHub Actions, give actions/checkout `fetch-depth: 0` and use origin/BRANCH."
	commit, err := git.Commit(ctx, top, h.ref)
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
