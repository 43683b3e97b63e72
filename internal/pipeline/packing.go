package pipeline

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A packing gets one package a sandbox and a tarball, for whichever job needs them first.
type packing struct {
	v *verifier
	// priority orders its work on the pool, lowest first.
	priority int
	member   *workspace.Member
	config   config.Package
	// configured says that config has been read, which a mere sibling puts off.
	configured      bool
	claimed, packed once

	npm         *npm.Settings
	credentials []string
	slot        *sandbox.Slot

	// With no tarball, faults say why.
	tarball  *pack.Tarball
	faults   []report.Finding
	contents evidence.Contents
	phases   []report.Phase
}

// A once runs a task one time, and keeps its error.
type once struct {
	sync.Once
	err error
}

func (o *once) do(task func() error) error {
	o.Do(func() { o.err = guarded(task) })
	return o.err
}

// claim reads the user's npm settings, and takes a sandbox that hides them and the checkout.
func (p *packing) claim(ctx context.Context) error {
	return p.claimed.do(func() (err error) {
		if !p.configured {
			if p.config, err = p.v.configs.settings(p.member); err != nil {
				return err
			}
			p.config.Route = "" // A dependency comes from a registry, whatever it inherits.
		}
		if p.npm, err = npm.Load(ctx, cmp.Or(p.member.Dir, ".")); err != nil {
			return err
		}
		p.credentials = p.npm.Secrets()
		for _, name := range p.passedVariables() {
			p.credentials = append(p.credentials, os.Getenv(name))
		}
		p.slot, err = p.v.watcher.Claim(ctx, cmp.Or(p.member.Dir, p.member.Spec, fsx.Real(p.member.File)), p.sandboxOptions())
		return err
	})
}

// passedVariables names the variables of the user's environment that the package gets.
func (p *packing) passedVariables() []string {
	names := slices.Clone(p.config.Sandbox.Env)
	for _, scenario := range p.config.Playbook {
		if scenario.Live != nil && p.v.Live != "" {
			names = append(names, scenario.Live.Env...)
		}
	}
	return names
}

func (p *packing) sandboxOptions() sandbox.Options {
	allowed := p.config.Sandbox
	options := sandbox.Options{Read: allowed.Read, Env: allowed.Env, Hosts: allowed.Hosts, Keep: p.v.Keep, Secrets: p.credentials}
	if p.v.Timelines {
		options.Set = []string{pi.PlaceBlocks}
	}
	if allowed.AnyHost {
		options.Hosts = []string{"*"}
	}
	for _, path := range append(p.npm.SecretFiles(), p.member.Dir, p.member.Root()) {
		if path != "" {
			options.Hide = append(options.Hide, fsx.Real(path))
		}
	}
	return options
}

// pack packs the package, after the siblings whose scripts may build what it needs.
func (p *packing) pack(ctx context.Context) error {
	return p.packed.do(func() error {
		if err := p.claim(ctx); err != nil {
			return err
		}
		for _, earlier := range p.builtBefore() {
			_ = earlier.pack(ctx) // Whoever needs that tarball meets the failure again.
		}
		lock, builds := p.v.checkout.RLocker(), runsScripts(p.member, p.config) && p.config.Route != routeGit
		if builds {
			lock = &p.v.checkout
		}
		lock.Lock()
		defer lock.Unlock()
		phase, err := p.work(ctx, rankPack, "pack", "", func() (ok bool, err error) {
			err = p.packWatched(ctx, builds)
			return p.tarball != nil, err
		})
		p.phases = append(p.phases, phase)
		return err
	})
}

// packWatched is packOwn, and tells the Watcher what that does with a checkout.
func (p *packing) packWatched(ctx context.Context, builds bool) (err error) {
	dir := p.member.Dir
	if dir == "" {
		return p.packOwn(ctx)
	}
	if builds {
		p.v.watcher.Build(dir, func() string {
			err = p.packOwn(ctx)
			return cmp.Or(p.tarball, &pack.Tarball{}).Dir
		})
	} else {
		err = p.packOwn(ctx)
	}
	p.v.watcher.Packed(dir, &p.contents, p.otherInputs)
	return err
}

// otherInputs returns the files beside those that ship on which the package's result may depend.
func (p *packing) otherInputs() (files []string, anyFile bool) {
	for member := range p.v.packings {
		settings, _ := p.v.configs.settings(member) // A mistake there is reported when it is packed.
		if runsScripts(member, settings) || settings.Pack.Dir != "" || p.member.Dir == p.member.Root() {
			return nil, true
		}
		files = append(files, configFiles(p.v.Config, member, settings)...)
	}
	return files, false
}

func (p *packing) packOwn(ctx context.Context) (err error) {
	if p.tarball, p.faults, err = p.packOnce(ctx, p.member, p.config); p.tarball != nil {
		p.contents = inspect.Contents(p.tarball, p.member.Dir)
		if !p.tarball.Publishing {
			p.contents.PackCommand = p.config.Pack.Command
		}
		p.slot.AddSecrets(p.contents.SecretValues()...)
	}
	return err
}

// packMember gets any member's tarball into this package's sandbox.
func (p *packing) packMember(ctx context.Context, member *workspace.Member, settings config.Package) (*pack.Tarball, []report.Finding, error) {
	scratch, err := p.slot.Scratch()
	if err != nil {
		return nil, nil, err
	}
	options := pack.Options{Scratch: scratch, Command: settings.Pack.Command, Folder: settings.Pack.Dir, Root: member.Root(), Offline: p.v.Offline, Mark: p.slot.Mark()}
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

// preview returns what packMember would say of the package before it runs or fetches anything.
func (p *packing) preview(ctx context.Context) ([]report.Finding, error) {
	switch member := p.member; {
	case member.Skip != "":
		return nil, nil
	case member.Spec != "":
		return nil, pack.CheckSpec(member.Spec)
	case member.File != "":
		return pack.CheckFile(member.File)
	case p.config.Route == routeGit:
		return nil, pack.CheckGit(ctx, member.Dir)
	}
	_, faults, err := pack.ReadManifest(p.member.Dir)
	return faults, err
}

func runsScripts(member *workspace.Member, settings config.Package) bool {
	return settings.Pack.Command != "" || member.Manifest != nil && member.Manifest.RunsScripts()
}

func (p *packing) timeout() time.Duration {
	return cmp.Or(p.v.Timeout, p.config.Timeout, pi.DefaultTimeout)
}

func (p *packing) close() {
	if p.slot == nil {
		return
	}
	if err := p.slot.Close(); err != nil {
		p.v.Log.Warn("the next run will clean up this sandbox", "cause", err)
	}
}
