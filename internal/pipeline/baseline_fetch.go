package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// latestTag is the dist-tag that `pi install` takes.
const latestTag = "latest"

// A noBaseline is the reason why there is nothing to compare with. It is a note, and no fault.
type noBaseline string

func (reason noBaseline) Error() string { return string(reason) }

// baselineSpec returns what the flag or the config names, or "".
func (j *job) baselineSpec() string {
	if j.v.Baseline == "false" {
		return ""
	}
	return cmp.Or(j.v.Baseline, j.config.Baseline)
}

func (j *job) baselineMistake(message, fix string) error {
	mistake := &report.InputError{Message: "the baseline " + j.baselineSpec() + " " + message, Fix: fix}
	if j.v.Baseline == "" {
		mistake.File, mistake.Line = j.config.BaselineAt.File, j.config.BaselineAt.Line
	}
	return mistake
}

// checkBaselinePath comes before any work, so that a mistake there is refused at once.
func (j *job) checkBaselinePath() error {
	spec := j.baselineSpec()
	if _, err := os.Stat(spec); config.IsPath(spec) && err != nil {
		return j.baselineMistake("does not exist", "name a .tgz, the folder of an earlier release, git:REF, a version or a dist-tag.")
	}
	return nil
}

// baselineParcel is fetchBaseline, once.
func (j *job) baselineParcel(ctx context.Context) (Parcel, error) {
	return j.baselineParcels.Get(ctx, struct{}{}, func() (Parcel, error) { return j.fetchBaseline(ctx) })
}

// fetchBaseline gets the baseline's tarball into the package's sandbox, with those of its siblings that no registry has.
func (j *job) fetchBaseline(ctx context.Context) (p Parcel, err error) {
	_, err = j.work(ctx, rankPack, "get the baseline", "", func() (bool, error) {
		member, err := j.findBaseline(ctx)
		if err != nil {
			return errors.As(err, new(noBaseline)), err
		}
		resolver := j.baselineResolver(member)
		var faults []report.Finding
		switch p.Tarball, faults, err = resolver.Pack(ctx, member); {
		case err != nil:
		case p.Tarball == nil:
			err = noBaseline("it cannot be packed: " + faults[0].Message)
		case p.Tarball.Manifest.Name != j.tarball.Manifest.Name:
			err = j.otherPackage(p.Tarball.Manifest.Name)
		default:
			p.Siblings, err = resolver.Resolve(ctx, member, p.Tarball)
		}
		return true, err
	})
	return p, err
}

// baselineResolver packs the members of the baseline's own monorepo, each as this package is packed.
func (j *job) baselineResolver(member *workspace.Member) *sibling.Resolver {
	type packed struct {
		tarball *pack.Tarball
		faults  []report.Finding
	}
	var all memo.Map[*workspace.Member, packed]
	return &sibling.Resolver{
		Released: cmp.Or(member.Workspace, &workspace.Workspace{}).Members, Offline: j.v.Offline,
		Open: func(context.Context, *workspace.Member) (*npm.Settings, string, error) {
			scratch, err := j.slot.Scratch()
			return j.npm, scratch, err
		},
		Pack: func(ctx context.Context, m *workspace.Member) (*pack.Tarball, []report.Finding, error) {
			p, err := all.Get(ctx, m, func() (p packed, err error) {
				p.tarball, p.faults, err = j.packMember(ctx, m, config.Package{Pack: j.config.Pack})
				return p, err
			})
			return p.tarball, p.faults, err
		},
	}
}

func (j *job) findBaseline(ctx context.Context) (*workspace.Member, error) {
	spec := j.baselineSpec()
	if ref, isRef := config.GitRef(spec); isRef {
		return j.committedBaseline(ctx, ref)
	} else if config.IsPath(spec) {
		return j.baselineIn(spec)
	}
	return j.downloadBaseline(ctx)
}

// baselineIn finds the package in a tarball, in a folder, or among the members of an earlier checkout of its monorepo.
func (j *job) baselineIn(path string) (*workspace.Member, error) {
	members, err := workspace.Discover([]string{path}, workspace.Options{})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(members, func(m *workspace.Member) bool { return m.File != "" || m.Name == j.tarball.Manifest.Name }); i >= 0 {
		return members[i], nil
	}
	if len(members) == 1 && members[0].Workspace == nil {
		return nil, j.otherPackage(members[0].Name)
	}
	return nil, noBaseline(j.baselineSpec() + " has no package of this name, so this is a first release.")
}

// otherPackage is a mistake unless the flag may be meant for another package of the run.
func (j *job) otherPackage(name string) error {
	if j.v.Baseline != "" && slices.ContainsFunc(j.v.members(), func(m *workspace.Member) bool { return m != j.member && m.Name == name }) {
		return noBaseline(j.baselineSpec() + " is a release of another package.")
	}
	return j.baselineMistake(fmt.Sprintf("is a release of %s, and not of %s", name, j.tarball.Manifest.Name), "name an earlier release of the same package.")
}

func (j *job) downloadBaseline(ctx context.Context) (*workspace.Member, error) {
	manifest, settings := j.tarball.Manifest, j.npm
	switch {
	case manifest.Private || j.contents.FromGit: // The registry may have a stranger's package of this name.
		return nil, noBaseline("the package is not published to a registry. Give the baseline as git:REF, a folder or a .tgz.")
	case j.v.Offline:
		return nil, noBaseline("--offline keeps piverify from the registry. Give the baseline as git:REF, a folder or a .tgz.")
	case j.member.Spec == "":
		settings = settings.ForPublishing(manifest.Raw)
	}
	packument, err := settings.PackumentOf(ctx, manifest.Raw)
	switch {
	case errors.Is(err, npm.ErrNotFound) && settings.MayHide(manifest.Raw):
		return nil, noBaseline("the registry shows no package of this name. Either this is a first release, " +
			"or the package is restricted and npm needs a login.")
	case errors.Is(err, npm.ErrNotFound):
		return nil, noBaseline("the registry has no package of this name, so this is a first release.")
	case err != nil:
		return nil, fmt.Errorf("cannot get the baseline: %w", err)
	}
	release, found := packument.Pick(j.baselineSpec())
	if !found && j.baselineSpec() == latestTag {
		// With no such tag, npm installs the newest stable release.
		if release, found = packument.Pick("*"); !found {
			return nil, noBaseline("the registry has only prereleases, and no `latest` dist-tag.")
		}
	}
	if !found {
		return nil, j.baselineMistake("is no published version or dist-tag of "+manifest.Name, "check it with `npm view "+manifest.Name+" versions`, or write a folder as a path, such as ./old.")
	}
	scratch, err := j.slot.Scratch()
	file := filepath.Join(scratch, "baseline.tgz")
	if err == nil {
		err = settings.Download(ctx, manifest.Name, release.Version, file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get the baseline %s: %w", release.Version, err)
	}
	return &workspace.Member{File: file}, nil
}
