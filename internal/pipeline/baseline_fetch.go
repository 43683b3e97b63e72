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
	"github.com/piverify/piverify/internal/monorepo/workspace"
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
		return j.baselineMistake("does not exist", "name a .tgz, the folder of an earlier release, a version or a dist-tag.")
	}
	return nil
}

// fetchBaseline gets the baseline's tarball into the package's sandbox.
func (j *job) fetchBaseline(ctx context.Context) (tarball *pack.Tarball, err error) {
	_, err = j.work(ctx, rankPack, "get the baseline", "", func() (bool, error) {
		find := j.downloadBaseline
		if config.IsPath(j.baselineSpec()) {
			find = j.localBaseline
		}
		member, err := find(ctx)
		if err != nil {
			return errors.As(err, new(noBaseline)), err
		}
		var faults []report.Finding
		if tarball, faults, err = j.packMember(ctx, member, config.Package{Pack: j.config.Pack}); tarball == nil && err == nil {
			err = noBaseline("it cannot be packed: " + faults[0].Message)
		} else if err == nil && tarball.Manifest.Name != j.tarball.Manifest.Name {
			err = j.otherPackage(tarball.Manifest.Name)
		}
		return true, err
	})
	return tarball, err
}

// localBaseline finds the package in a tarball, in a folder, or among the members of an earlier checkout of its monorepo.
func (j *job) localBaseline(context.Context) (*workspace.Member, error) {
	members, err := workspace.Discover([]string{j.baselineSpec()}, workspace.Options{})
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
		return nil, noBaseline("the package is not published to a registry. Give the baseline as a folder or a .tgz.")
	case j.v.Offline:
		return nil, noBaseline("--offline keeps piverify from the registry. Give the baseline as a folder or a .tgz.")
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
