// Package play has Pi do what needs no playbook: the life cycle, the tour and an upgrade.
// It joins the steps of package explore to the executor of package smoke.
package play

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

const (
	greeting = "Hello."
	// projectFile is there for the model to read.
	projectFile = "notes.txt"
)

// plainWorld is where the life cycle takes place.
func plainWorld(mode scenario.Mode) scenario.Scenario {
	return scenario.Scenario{Mode: mode, World: scenario.World{Files: map[string]string{projectFile: greeting}}}
}

// LifeCycle takes Pi through a start, a turn, a new session, a reload and a shutdown, and adds what it loaded to seen.
// If the package shuts Pi down on the way, the remaining steps get another. An error is the machine's trouble.
func LifeCycle(ctx context.Context, install *sandbox.Install, timeout time.Duration, seen *evidence.Inspection) error {
	seen.Offered = map[string]json.RawMessage{}
	steps := []scenario.Step{
		{Action: scenario.When, Input: greeting}, {Action: scenario.Do, Input: scenario.NewSession}, {Action: scenario.Do, Input: scenario.Reload},
	}
	for len(steps) > 0 && !seen.Traces.CutShort() {
		player, err := smoke.Open(ctx, install, plainWorld(scenario.RPC), smoke.Options{Timeout: timeout, Plain: true})
		if err != nil {
			return err
		}
		before := len(steps)
		steps, err = playCycle(ctx, player, steps, seen)
		traces, closeErr := player.Close()
		if err = cmp.Or(err, closeErr); err != nil {
			return err
		}
		seen.Traces, seen.Open = append(seen.Traces, traces...), player.Kept()
		// What a Pi that did not start had loaded when it exited is all there is.
		if loaded := player.Loaded(); seen.Loaded == nil && loaded != nil {
			seen.Loaded = loaded[0]
		}
		ended := seen.Traces.Processes()
		markEnd(ended[len(ended)-1], seen.Started && len(steps) < before, len(steps) > 0)
	}
	return nil
}

// playCycle returns the steps that this Pi did not come to.
func playCycle(ctx context.Context, player *smoke.Player, steps []scenario.Step, seen *evidence.Inspection) ([]scenario.Step, error) {
	for step := (scenario.Step{}); ; step, steps = steps[0], steps[1:] {
		if step.Action == scenario.When {
			step.Model = readIfWatched(seen.Loaded)
		}
		traces, err := player.Play(ctx, step, nil)
		if seen.Traces = append(seen.Traces, traces...); err != nil || len(traces.Processes()) > 0 {
			return steps, err
		}
		// The inventory is taken after the turn too, for what a package registers late.
		if step.Action != scenario.Do {
			keepInventory(player, seen)
		}
		if len(steps) == 0 {
			return nil, nil
		}
	}
}

// markEnd says whether the end of a process kept the life cycle from its steps.
func markEnd(p *evidence.Process, tookStep, stepsLeft bool) {
	if p.End == evidence.Exited && !tookStep {
		p.End = evidence.Quit
	}
	p.CutShort = p.CutShort || !tookStep || stepsLeft && p.End != evidence.Exited
}

func keepInventory(player *smoke.Player, seen *evidence.Inspection) {
	loaded := player.Loaded()
	if loaded == nil {
		return
	}
	seen.Started, seen.Loaded = true, loaded[0]
	for _, request := range player.State().Requests {
		for _, tool := range request.Tools {
			if request.Main && slices.Contains(seen.Loaded.Names(evidence.Tools), tool.Name) {
				seen.Offered[tool.Name] = tool.Parameters
			}
		}
	}
}

// readIfWatched has the model read a file when that makes the package's tool hooks run, and none of its tools.
func readIfWatched(loaded *evidence.Loaded) []scenario.Reply {
	watchesTools := func(event string) bool { return strings.HasPrefix(event, "tool_") }
	if loaded == nil || !slices.ContainsFunc(loaded.Names(evidence.Hooks), watchesTools) || slices.Contains(loaded.Names(evidence.Tools), "read") {
		return nil
	}
	return []scenario.Reply{{Calls: []scenario.Call{{Tool: "read", With: map[string]any{"path": projectFile}}}}}
}

// Print runs `pi -p`, which unlike the other modes waits for all that the package has left open.
func Print(ctx context.Context, install *sandbox.Install, timeout time.Duration) (evidence.Traces, error) {
	player, err := smoke.Open(ctx, install, plainWorld(scenario.Print), smoke.Options{Timeout: timeout, Plain: true})
	if err != nil {
		return nil, err
	}
	traces, err := player.Play(ctx, scenario.Step{Action: scenario.When, Input: greeting}, nil)
	_, closeErr := player.Close()
	return traces, cmp.Or(err, closeErr)
}

// Together loads packages in one Pi, for which all must be installed. The group has a member for each, in order.
func Together(ctx context.Context, installs []*sandbox.Install, timeout time.Duration) (group evidence.Group, err error) {
	player, err := smoke.Open(ctx, installs[0], scenario.Scenario{}, smoke.Options{Timeout: timeout, Plain: true, Companions: installs[1:]})
	if err != nil {
		return group, err
	}
	started, err := player.Play(ctx, scenario.Step{}, nil)
	loaded := player.Loaded()
	ended, closeErr := player.Close()
	group.Traces = slices.Concat(started, ended)
	for i, install := range installs {
		member := evidence.Member{Name: install.Name, Target: install.Name}
		if i < len(loaded) {
			member.Claims = loaded[i].Claims
		}
		group.Members = append(group.Members, member)
	}
	return group, cmp.Or(err, closeErr)
}
