package installed

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/git"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// tryNewer adds to a package that breaks how its latest release fares on the other Pi.
func (u *upgrade) tryNewer(ctx context.Context, it item, broken *report.Package, earlier report.Package) {
	if it.published == "" && !it.cloned {
		return
	}
	version, dir, err := u.fetchNewer(ctx, it)
	switch {
	case err != nil:
		broken.Notes = append(broken.Notes, "Whether it has a newer release is not known: "+evidence.FirstLine(login.ReplaceAllString(err.Error(), "://")))
		return
	case version == "":
		broken.Notes = append(broken.Notes, "It has no newer release.")
		return
	}
	broken.Newer, it.dir = &report.Newer{Version: version, Status: report.Errored}, dir
	file, err := u.copy(it, broken.Name)
	if err != nil {
		return
	}
	if result, err := u.run(ctx, []string{file}, u.to); err == nil {
		switch newer := u.compare(result.Report.Packages[0], result.Evidence.Packages[0], earlier); {
		case slices.ContainsFunc(newer.Findings, isError):
			broken.Newer.Status = report.Failed
		case newer.Status != report.Errored:
			broken.Newer.Status = report.Passed
		}
	}
}

// fetchNewer returns the latest release of a package from npm or Git, and a folder that holds it. The version is "" if the user has that release.
func (u *upgrade) fetchNewer(ctx context.Context, it item) (version, dir string, err error) {
	if u.options.Offline {
		return "", "", errors.New("--offline keeps piverify from asking")
	}
	if dir, err = os.MkdirTemp(u.scratch, "newer"); err != nil {
		return "", "", err
	}
	if it.cloned {
		version, err = git.CloneNewer(ctx, it.dir, dir)
		return version, dir, err
	}
	latest, faults, err := pack.Published(ctx, "npm:"+it.published, pack.Options{Scratch: dir})
	switch {
	case err != nil:
		return "", "", err
	case latest == nil:
		return "", "", errors.New(faults[0].Message)
	case evidence.ComparePi(latest.Manifest.Version, manifestIn(it.dir).Get("version").Str) <= 0:
		return "", "", nil
	}
	return latest.Manifest.Version, latest.Dir, nil
}
