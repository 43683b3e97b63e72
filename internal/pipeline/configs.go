package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

// RunDraft is Run with a config that is not in its file yet.
func RunDraft(ctx context.Context, options Options, draft *config.File) (Result, error) {
	v := newVerifier(options)
	defer v.cleanUp(ctx)
	v.draft = draft
	return v.verify(ctx)
}

// configs finds the config files that apply to a package, and reads each once.
type configs struct {
	// named is the file from --config, which stands in for the one beside each target.
	named   string
	targets []string
	// draft stands in for the file at its path.
	draft  *config.File
	loaded memo.Map[string, *config.File]
}

func (c *configs) load(path string) (*config.File, error) {
	if path == "" {
		return nil, nil
	}
	return c.loaded.Get(context.Background(), path, func() (*config.File, error) { return config.Load(path) })
}

func (c *configs) beside(dir string) (*config.File, error) {
	if c.draft != nil && fsx.Real(filepath.Dir(c.draft.Path)) == fsx.Real(dir) {
		return c.draft, nil
	}
	path, err := config.Find(dir)
	if err != nil {
		return nil, err
	}
	return c.load(path)
}

func (c *configs) isTarget(dir string) bool {
	return len(c.targets) == 0 && dir == fsx.Real(".") || slices.ContainsFunc(c.targets, func(target string) bool {
		return fsx.Real(target) == dir || fsx.Real(target) == filepath.Join(dir, "package.json")
	})
}

// ofRoot returns the file of a monorepo's root, or nil. The named file is that
// also for a single member, if it lies where the root's does or speaks of the workspace.
func (c *configs) ofRoot(root string) (*config.File, error) {
	if root == "" {
		return nil, nil
	}
	named, err := c.load(c.named)
	if err != nil {
		return nil, err
	}
	if named != nil {
		w := named.Workspace
		usual, _ := config.Find(root)
		if c.isTarget(root) || w.Together || len(w.Exclude)+len(w.Packages) > 0 || usual != "" && fsx.Real(usual) == fsx.Real(c.named) {
			return named, nil
		}
	}
	return c.beside(root)
}

func (c *configs) settings(member *workspace.Member) (config.Package, error) {
	root, err := c.ofRoot(member.Root())
	if err != nil {
		return config.Package{}, err
	}
	own, err := c.load(c.named)
	switch {
	case member.Dir == "":
	case member.Dir == member.Root():
		own = root
	case own == nil || own == root || !c.isTarget(member.Dir):
		if err == nil {
			own, err = c.beside(member.Dir)
		}
	}
	if err != nil {
		return config.Package{}, err
	}
	return config.For(root, own, member.Name, member.Dir)
}

func (c *configs) discover() ([]*workspace.Member, error) {
	return workspace.Discover(c.targets, workspace.Options{
		Exclude: func(root string) ([]string, error) {
			file, err := c.ofRoot(root)
			if file == nil {
				return nil, err
			}
			return file.Workspace.Exclude, nil
		},
		ShipsByGit: func(member *workspace.Member) bool {
			// A mistake in the file is reported if the package is verified, and is no concern of its siblings.
			settings, err := c.settings(member)
			return err == nil && settings.Route == routeGit
		},
		Configured: c.expectsPiPackage,
	})
}

// expectsPiPackage reports whether a member's settings make sense only for a package
// that is verified. A library may say how it is packed, and inherits the root's defaults.
func (c *configs) expectsPiPackage(member *workspace.Member) bool {
	own, err := c.beside(member.Dir)
	if err != nil || own != nil && !own.OnlyPacks() {
		return true
	}
	root, _ := c.ofRoot(member.Root())
	settings, _ := config.For(root, nil, member.Name, member.Dir)
	return len(settings.Playbook)+len(settings.Expect.Kinds) > 0
}

// checkOverrides refuses settings for a package that the monorepo does not have.
func (c *configs) checkOverrides(w *workspace.Workspace) error {
	file, err := c.ofRoot(w.Root)
	if file == nil {
		return err
	}
	var names []string
	for _, m := range w.Members {
		names = append(names, m.Name)
	}
	for _, override := range file.Workspace.Packages {
		if slices.ContainsFunc(w.Members, func(m *workspace.Member) bool { return file.Overrides(override, m.Name, m.Dir) }) {
			continue
		}
		fix := "use a member's name or folder; `piverify list` shows them."
		if near, found := suggest.Closest(override.Name, names); found {
			fix = fmt.Sprintf("did you mean %s?", near)
		}
		return &report.InputError{File: file.Path, Line: override.Line, Message: "the monorepo has no package " + override.Name, Fix: fix}
	}
	return nil
}
