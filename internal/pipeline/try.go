package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/record"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

// TryOptions say how a person is to use a package.
type TryOptions struct {
	// World names the scenario whose world Pi starts in, and Record the scenario to make of the session. Either may be "".
	World, Record string
	// Attach gives Pi the person's terminal, until detach is called.
	Attach func() (user *pi.User, detach func(), err error)
}

// Tried is what came of a session.
type Tried struct {
	// Report has only what went wrong in the install, in the session, or else in the replay. It is no verdict on the package.
	Report *report.Report
	Recording
}

// Try installs the one package of the targets, and opens the newest of its Pis for a person. The result is filled in with an error too.
func Try(ctx context.Context, options Options, try TryOptions) (tried Tried, err error) {
	live := options.Live
	options.Live, options.Baseline = "", "false" // The plan would look for a live scenario.
	v := newVerifier(options)
	defer v.cleanUp(ctx)
	j, err := v.planOne(ctx, "try opens")
	if err != nil {
		return tried, err
	}
	v.Live = live
	world, err := j.worldFor(try.World)
	if err == nil && try.Record != "" {
		err = j.checkRecordable(try.Record)
	}
	if err != nil {
		return tried, err
	}
	// Claiming the sandbox hides the keys that the live scenarios get.
	others := j.config.Playbook
	j.config.Playbook, j.started = []scenario.Scenario{world}, true
	err = j.installOnly(ctx, func() []*piRun { return []*piRun{j.newest()} })
	if r := j.newest(); err == nil && r != nil && r.install != nil {
		// The replay must not see what the package wrote into its folder by hand.
		r.install, r.inspection = r.install.Unshared(), evidence.Inspection{Started: true}
		var session record.Session
		if session, err = r.playByHand(ctx, world, try.Attach); try.Record != "" && len(session.Events) > 0 {
			var failure error
			tried.Recording, failure = r.record(ctx, try.Record, world, others, session)
			err = cmp.Or(err, failure)
		}
	}
	result := v.gather(nil)
	result.decide()
	tried.Report = result.Report
	return tried, err
}

// planOne plans a command that takes one package.
func (v *verifier) planOne(ctx context.Context, what string) (*job, error) {
	if err := v.plan(ctx); err != nil {
		return nil, err
	}
	jobs := v.selected()
	if len(jobs) != 1 {
		return nil, &report.InputError{
			Message: fmt.Sprintf("%s one package, and the target has %d", what, len(jobs)),
			Fix:     "name the folder of one; `piverify list` shows them.",
		}
	}
	return jobs[0], v.openToolchain(ctx)
}

// worldFor returns the scenario of that name or an empty one, with the model that the flags ask for.
func (j *job) worldFor(name string) (scenario.Scenario, error) {
	world := scenario.Scenario{Name: "try", Shared: j.config.World}
	if name != "" {
		var names []string
		for _, s := range j.config.Playbook {
			names = append(names, fmt.Sprintf("%q", s.Name))
		}
		i := slices.Index(names, fmt.Sprintf("%q", name))
		if i < 0 {
			return world, &report.InputError{Message: fmt.Sprintf("--run %q names no scenario", name), Fix: "the config has " + cmp.Or(strings.Join(names, ", "), "none") + "."}
		}
		world = j.config.Playbook[i]
	}
	if world.Live = nil; j.v.Live == "" {
		return world, nil
	}
	if world.Live = &j.config.Live; len(world.Live.Env) == 0 && world.Live.URL == "" {
		return world, &report.InputError{
			Message: "--live needs the model's key and host, which the sandbox hides",
			Fix:     "name them in piverify.yaml, as in `live: {env: [OPENAI_API_KEY], network: [api.openai.com]}`.",
		}
	}
	return world, j.v.check()
}

func (r *piRun) playByHand(ctx context.Context, world scenario.Scenario, attach func() (*pi.User, func(), error)) (record.Session, error) {
	options, err := r.scenarioOptions(ctx, world)
	if err != nil {
		return record.Session{}, err
	}
	user, detach, err := attach()
	if err != nil {
		return record.Session{}, err
	}
	defer detach()
	played, home, err := smoke.ByHand(ctx, r.install, world, options, user)
	r.scenarios, r.scenarioErrs = []evidence.Scenario{played}, []error{nil}
	if home == nil {
		return record.Session{}, err
	}
	return record.Session{
		Events: played.Traces.Events(), Mask: home.Mask, DefaultReply: smoke.HandReply,
		Folders: map[string]string{home.Package: "package", home.PackageLink: "package", home.Project: "project", home.Dir: "home"},
	}, err
}
