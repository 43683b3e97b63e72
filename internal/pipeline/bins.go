package pipeline

import (
	"context"
	"errors"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/sandbox"
)

// tryBins runs the package's programs. They do not depend on Pi, so one install is enough.
func (j *job) tryBins(ctx context.Context) {
	r, files := j.newest(), inspect.BinFiles(j.contents.Manifest)
	if len(files) == 0 || r == nil || r.install == nil || r.err != nil {
		return
	}
	_, r.err = j.work(ctx, rankInspect, "run the programs", r.release.Version, func() (ok bool, err error) {
		if r.inspection.Bins, err = inspect.Bins(ctx, r.install, files, j.timeout()); errors.Is(err, sandbox.ErrCannotSeal) {
			r.inspection.Note("The programs in `bin` were not run: " + err.Error() + ".")
			return true, nil
		}
		return err == nil, err
	})
}
