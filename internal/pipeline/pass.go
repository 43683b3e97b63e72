package pipeline

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/report"
)

// A pass is what Pi did with a package that passed. It is evidence and no verdict, so the rules judge it anew each time,
// together with what is read from the checkout.
type pass struct {
	// Inputs and Installs are the two halves of its key. The second takes an install to know.
	Inputs, Installs string
	Runs             []passedRun
	Notes            []string
}

type passedRun struct {
	Inspection evidence.Inspection
	Scenarios  []evidence.Scenario
	Baseline   *evidence.Baseline
}

// isRepeatable reports whether nothing that the key leaves out bears on the job's result.
func (j *job) isRepeatable() bool {
	v := j.v
	hasOwnPi := slices.ContainsFunc(j.runs, func(r *piRun) bool { return r.release.Path != "" })
	isReal := j.config.Sandbox.Grants() || j.exercises() || v.Live != ""
	return v.cachesPasses && !hasOwnPi && !isReal && v.Explore == 0 && v.Only == ""
}

// mustRun reports whether the run is asked for more than a pass holds.
func (o Options) mustRun() bool {
	return o.NoCache || o.Out != "" || o.Keep || o.TraceDir != "" || o.Timelines
}

// reusePass fills the job's runs from its last pass, if that has the same key. Any trouble only means that it runs.
func (j *job) reusePass(ctx context.Context) bool {
	if !j.isRepeatable() {
		return false
	}
	inputs, err := j.inputsKey()
	if j.pass.Inputs = inputs; err != nil || j.v.mustRun() {
		return false
	}
	kept := j.lastPass()
	if kept.Inputs != inputs || len(kept.Runs) != len(j.runs) {
		return false
	}
	if installs, err := j.installsKey(ctx); err != nil || installs != kept.Installs {
		return false
	}
	for i, r := range j.runs {
		r.setUp(ctx, r.pi.way)
		r.inspection, r.scenarios, r.baseline = kept.Runs[i].Inspection, kept.Runs[i].Scenarios, kept.Runs[i].Baseline
		r.inspection.Phases, r.scenarioErrs = nil, make([]error, len(r.scenarios))
	}
	j.notes, j.cached = kept.Notes, true
	return true
}

// lastPass returns the zero value if it is missing or damaged.
func (j *job) lastPass() pass {
	data, _ := os.ReadFile(j.passFile())
	return decodeKept[pass](data)
}

// completePass takes the job's key and notes as they are when its runs are over.
func (j *job) completePass(ctx context.Context) {
	// With Keep and TraceDir, the evidence names files of this one run.
	isOwn := j.v.NoCache || j.v.Keep || j.v.TraceDir != ""
	if j.pass.Inputs == "" || isOwn || slices.ContainsFunc(j.runs, func(r *piRun) bool { return !r.isWhole() }) {
		return
	}
	// A fixture that was saved during the run may have been seen in either state.
	if inputs, _ := j.inputsKey(); inputs != j.pass.Inputs {
		return
	}
	if installs, err := j.installsKey(ctx); err == nil {
		j.pass.Installs, j.pass.Notes = installs, slices.Clone(j.notes)
	}
}

// isWhole reports whether a run did all that it could, and looked at nothing of the author's beyond the tarball.
func (r *piRun) isWhole() bool {
	lacksAPI := r.inspection.API.NeedUnknown || r.inspection.API.Partial && !r.job.contents.Profile.OwnModules
	looksOutside := slices.ContainsFunc(r.inspection.Imports.Assets, func(a imports.Asset) bool { return !evidence.Inside(a.Path) })
	troubled := r.err != nil || slices.ContainsFunc(r.scenarioErrs, func(err error) bool { return err != nil })
	return r.inspection.Started && !troubled && !lacksAPI && !looksOutside
}

// keepPasses saves the passes of this run. A failure takes an earlier pass away, since that would hide it from the next run.
func (v *verifier) keepPasses(result Result) {
	var secrets mask.Set
	secrets.Add(result.Evidence.Secrets()...)
	for i, j := range v.jobs {
		p := result.Report.Packages[i]
		// An error that is known or advisory fails nothing, and is still worth another look.
		hasError := slices.ContainsFunc(p.Findings, func(f report.Finding) bool { return f.Severity == report.Error })
		switch {
		case j.pass.Inputs == "" || j.cached:
		case p.Status == report.Failed || hasError:
			_ = os.Remove(j.passFile()) // Mostly there is none.
		case p.Status == report.Passed && j.finished && j.pass.Installs != "":
			if err := j.savePass(&secrets); err != nil {
				v.Log.Warn("this pass was not cached", "cause", err)
			}
		}
	}
}

func (j *job) savePass(secrets *mask.Set) error {
	saved := j.pass
	for _, r := range j.runs {
		saved.Runs = append(saved.Runs, passedRun{r.inspection, r.scenarios, r.baseline})
	}
	data, err := json.Marshal(rewrite.Strings(localized(saved, j.packing, j.tarball.Manifest.Name), secrets.Text))
	if err != nil {
		return err
	}
	// A tool's schema is kept as JSON, and so is not among the strings.
	return fsx.WriteFile(j.passFile(), []byte(secrets.Text(string(data))), 0o600)
}
