// Package config reads piverify.yaml strictly: whatever would have no effect
// where it stands is a [report.InputError] with its line, and all come in one chain.
package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/internal/yamlread"
	"github.com/piverify/piverify/report"
)

// A File is a config file with no mistake in it.
type File struct {
	// Path is as it was given to Load.
	Path      string
	Workspace Workspace

	root *node
	text string
}

// Workspace is what a monorepo's root says about its members.
type Workspace struct {
	Exclude  []string
	Together bool
	Packages []Override
}

// An Override is the root's settings for one member.
type Override struct {
	// Name is the member's name, or its folder relative to the root.
	Name string
	Line int

	node *node
}

// A Package is the settings in force for one package.
type Package struct {
	Pi, Advisory     []string
	PiAt, AdvisoryAt Place
	// Timeout is zero when none is set.
	Timeout time.Duration
	// Rules holds "off", "warning" or "error".
	Rules    map[report.RuleID]string
	Ignore   []Ignore
	Tour     Tour
	Exercise Exercise
	// Baseline is a version, a dist-tag, git:REF or an absolute path, and "" for none.
	Baseline   string
	BaselineAt Place
	// Route is "npm" or "git".
	Route   string
	Pack    Pack
	Plugin  Plugin
	Sandbox Sandbox
	// World is nil if the config has none.
	World    *scenario.Shared
	Expect   evidence.Expect
	Playbook []scenario.Scenario

	// Live is what a live scenario may use.
	Live scenario.Live

	// Texts has each file that these settings are from, as it was when it was read.
	Texts []string

	guards, scenarios, included []scenario.Scenario
}

// A Place is a line of a config file, which is named as it was to Load.
type Place struct {
	File string
	Line int
}

// An Ignore silences the findings of a rule.
type Ignore = verdict.Ignore

// Tour says whether to tour the package, for how long, and what to leave out.
type Tour struct {
	Off bool
	// Steps is its budget, and Budget a limit on its time. Each is zero if it is not set.
	Steps  int
	Budget time.Duration
	Skip   []evidence.Skip
}

// Exercise says whether the tour has real effects, and what else it leaves out.
type Exercise struct {
	On   bool
	Skip []evidence.Skip
}

// Skips returns all that the tour leaves out.
func (p Package) Skips() []evidence.Skip { return slices.Concat(p.Tour.Skip, p.Exercise.Skip) }

// Pack is a custom way to pack. Dir is relative to the package.
type Pack struct{ Command, Dir string }

// Plugin is for a Cordis plugin. Its Config is a JSON value.
type Plugin struct{ Config any }

// Sandbox is what the package may use of the real machine. Read holds absolute paths.
type Sandbox struct {
	Env, Read, Hosts []string
	AnyHost          bool
}

// Grants reports whether the package may use anything of the real machine.
func (s Sandbox) Grants() bool { return len(s.Env)+len(s.Read)+len(s.Hosts) > 0 || s.AnyHost }

// Find returns the path of the config file in dir, or "" if there is none.
func Find(dir string) (string, error) {
	long, short := filepath.Join(dir, "piverify.yaml"), filepath.Join(dir, "piverify.yml")
	// A link that leads nowhere counts, so that Load reports it.
	_, longErr := os.Lstat(long)
	_, shortErr := os.Lstat(short)
	switch {
	case longErr == nil && shortErr == nil:
		return "", &report.InputError{File: short, Message: "piverify.yaml is in the same folder", Fix: "keep one of the two."}
	case longErr == nil:
		return long, nil
	case shortErr == nil:
		return short, nil
	}
	return "", nil
}

// Load reads and checks the config file at path.
func Load(path string) (*File, error) {
	data, err := read(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return Parse(path, data)
}

func unreadable(path string, err error) *report.InputError {
	if pathErr, is := errors.AsType[*fs.PathError](err); is {
		err = pathErr.Err
	}
	return &report.InputError{File: path, Message: "cannot read the config: " + err.Error(), Fix: "check the path and its permissions."}
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, yamltree.MaxBytes+1))
}

func parseTree(path string, data []byte) (*node, *report.InputError) {
	root, err := yamltree.Parse(data)
	if fault, is := errors.AsType[*yamltree.Error](err); is {
		return nil, &report.InputError{File: path, Line: fault.Line, Message: fault.Message, Fix: fault.Fix}
	} else if err != nil {
		return nil, unreadable(path, err)
	}
	if root.Kind == yamltree.Null {
		root = &node{Kind: yamltree.Map}
	}
	return root, nil
}

// Parse is Load for a text that is not in the file yet.
func Parse(path string, data []byte) (*File, error) {
	root, mistake := parseTree(path, data)
	if mistake != nil {
		return nil, mistake
	}
	file := &File{Path: path, root: root, text: string(data)}
	d := file.decoder("")
	d.File(root, "config")
	d.playbook.SharedUnknown = true
	d.addWorld(&Package{}, root)
	d.apply(&Package{}, root, memberKeys)
	file.Workspace = d.workspace(root.Get("workspace"))
	if err := d.Err(); err != nil {
		return nil, err
	}
	return file, nil
}

// For returns the settings of the package with that name in dir, which is ""
// for a tarball. The root's defaults come first, then its override for the
// package, then the package's own file. Either file may be nil.
func For(root, own *File, name, dir string) (Package, error) {
	type layer struct {
		*decoder
		settings *node
		keys     []string
	}
	var layers []layer
	if root != nil {
		if own == nil || fsx.Real(own.Path) != fsx.Real(root.Path) {
			layers = append(layers, layer{root.decoder(dir), root.root, inheritedKeys})
		}
		for _, override := range root.Workspace.Packages {
			if root.Overrides(override, name, dir) {
				layers = append(layers, layer{root.decoder(dir), override.node, memberKeys})
			}
		}
	}
	if own != nil {
		layers = append(layers, layer{own.decoder(dir), own.root, memberKeys})
	}
	p := Package{Route: "npm"}
	for _, file := range []*File{root, own} {
		if file != nil {
			p.Texts = append(p.Texts, file.text)
		}
	}
	// The world comes first, since a scenario of any layer may expect something of its stubs.
	for _, l := range layers {
		l.addWorld(&p, l.settings)
	}
	for _, l := range layers {
		l.playbook.Shared = p.World
		if l.apply(&p, l.settings, l.keys); l.Err() != nil {
			return Package{}, l.Err()
		}
	}
	p.Playbook = slices.Concat(p.guards, p.scenarios, p.included)
	for _, scenario := range p.Playbook {
		if scenario.Live != nil {
			*scenario.Live = p.Live
		}
	}
	return p, nil
}

// OnlyPacks reports whether the file says how to pack, and nothing else.
func (f *File) OnlyPacks() bool {
	return f.root.Get("pack") != nil && len(f.decoder("").Pairs(f.root)) == 1
}

// Overrides reports whether an override of this file is meant for the package with that name in dir.
func (f *File) Overrides(override Override, name, dir string) bool {
	if override.Name == name {
		return true
	}
	return dir != "" && fsx.Real(filepath.Join(filepath.Dir(f.Path), path.Clean(override.Name))) == fsx.Real(dir)
}

type node = yamltree.Node

// A decoder reads the settings of one file, and has its playbook read what lies under `scenarios` and `guards`.
type decoder struct {
	yamlread.Decoder
	playbook   *scenario.Reader
	packageDir string
}

func (f *File) decoder(packageDir string) *decoder {
	d := yamlread.Decoder{Path: f.Path, Dir: fsx.Real(filepath.Dir(f.Path)), Rel: filepath.ToSlash(f.Path), Keys: knownKeys, Mistakes: &yamlread.Mistakes{}}
	if packageDir != "" {
		if rel, err := filepath.Rel(fsx.Real(packageDir), filepath.Join(d.Dir, filepath.Base(f.Path))); err == nil {
			d.Rel = filepath.ToSlash(rel)
		}
	}
	return &decoder{d, scenario.NewReader(d, actions, subjects), packageDir}
}

func (d *decoder) workspace(n *node) Workspace {
	if n == nil || n.Kind == yamltree.Null {
		return Workspace{}
	}
	d.Object(n, "workspace")
	workspace := Workspace{Together: d.Boolean(n.Get("together"))}
	for _, glob := range yamlread.ListOf(n.Get("exclude"), d.glob) {
		workspace.Exclude = append(workspace.Exclude, strings.TrimSuffix(glob, "/"))
	}
	for _, member := range d.Pairs(n.Get("packages")) {
		d.Object(member, "member")
		d.addWorld(&Package{}, member)
		d.apply(&Package{}, member, memberKeys)
		workspace.Packages = append(workspace.Packages, Override{Name: member.Key, Line: member.Line, node: member})
	}
	return workspace
}
