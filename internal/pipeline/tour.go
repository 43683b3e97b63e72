package pipeline

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

// tours reports whether the package is toured in this run.
func (j *job) tours() bool {
	return j.v.Exercise || j.v.Explore > 0 || !j.v.NoTour && j.v.Run == nil && (j.config.Exercise.On || !j.config.Tour.Off)
}

// exercises reports whether the tour is to have real effects.
func (j *job) exercises() bool { return j.tours() && (j.v.Exercise || j.config.Exercise.On) }

// awaitsSkips reports whether the tour must wait until every package has shown that each skip means something.
func (j *job) awaitsSkips() bool { return j.exercises() && len(j.config.Skips()) > 0 }

// tourOptions installs the companions of the config's world.
func (r *piRun) tourOptions(ctx context.Context) (play.TourOptions, error) {
	j := r.job
	played, err := r.scenarioOptions(ctx, scenario.Scenario{Shared: j.config.World})
	return play.TourOptions{
		Steps: j.config.Tour.Steps, Timeout: j.timeout(), TimeLimit: j.config.Tour.Budget, Skips: j.config.Skips(), Pictures: j.v.Timelines,
		World: j.config.World, Companions: played.Companions, Compared: j.baselineSpec() != "" && r == j.newest(),
	}, err
}

// installedRelease is the package as this run has it.
func (r *piRun) installedRelease() play.Release {
	return play.Release{Install: r.install, Contents: &r.job.contents, Seen: &r.inspection}
}

func (r *piRun) tour(ctx context.Context, granted bool) {
	if r.err != nil || !r.inspection.HasCodeToRun() {
		return
	}
	var options play.TourOptions
	if options, r.err = r.tourOptions(ctx); r.err != nil {
		return
	}
	options.Granted = granted
	var phase report.Phase
	phase, r.err = r.job.work(ctx, rankInspect, "tour", r.release.Version, func() (bool, error) {
		return true, r.tourAndExplore(ctx, options)
	})
	r.inspection.Phases = append(r.inspection.Phases, phase)
}

// checkSkips finds the skips that match nothing, and then runs the tours that waited for that.
func (v *verifier) checkSkips(ctx context.Context) {
	identity := func(j *job, skip evidence.Skip) evidence.Skip {
		skip.File = path.Join(j.member.Target, skip.File)
		return skip
	}
	matched := map[evidence.Skip]bool{}
	for _, j := range v.selected() {
		for _, skip := range j.config.Skips() {
			claims := j.claims()
			matched[identity(j, skip)] = matched[identity(j, skip)] || slices.ContainsFunc(claims, skip.Matches)
		}
	}
	for _, j := range v.selected() {
		var names []string
		for _, claim := range j.claims() {
			names = append(names, claim.Name)
		}
		for _, skip := range j.config.Skips() {
			near, isNear := suggest.Closest(strings.TrimLeft(skip.Name, "/-"), names)
			// A skip in the root's file may be for a member that is not part of this run.
			forAnother := strings.HasPrefix(skip.File, "../") && (v.leavesOut(j.member.Workspace) || v.Since != "" || v.Shard != "")
			if !matched[identity(j, skip)] && names != nil && (isNear || !forAnother) {
				skip.Near = near
				j.unmatchedSkips = append(j.unmatchedSkips, skip)
			}
		}
	}
	each(v.selected(), func(j *job) {
		if j.inspector != nil {
			each(j.runs, func(r *piRun) {
				if r.install != nil {
					r.tour(ctx, len(j.unmatchedSkips) == 0)
					r.sumCoverage(ctx, j.inspector)
				}
			})
			j.replayCorpus(ctx)
		}
	})
}

// claims lists what any Pi has loaded from the package.
func (j *job) claims() (claims []evidence.Claim) {
	for _, r := range j.runs {
		claims = append(claims, cmp.Or(r.inspection.Loaded, &evidence.Loaded{}).Claims...)
	}
	return claims
}
