package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

// runLifeCycle takes Pi through a start, a turn, a new session, a reload and a shutdown.
// If the package shuts Pi down on the way, the remaining steps get another.
func (i *inspection) runLifeCycle(ctx context.Context) error {
	steps := []func(*process) error{i.takeInventory, i.playTurn, i.takeInventory, (*process).NewSession, (*process).Reload, checkReloaded}
	for len(steps) > 0 {
		left := len(steps)
		o, err := i.runPi(ctx, evidence.ForLifeCycle, pi.Options{Mode: pi.RPC}, func(p *process) error {
			for len(steps) > 0 {
				err := steps[0](p)
				if steps = steps[1:]; declined(err) {
					i.note("Pi declined a step of the life cycle: " + evidence.FirstLine(err.Error()))
				} else if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		i.keepLoaded(o)
		ended := i.lastProcess()
		if ended.End == evidence.Exited && (!i.Started || len(steps) == left) {
			ended.End = evidence.Quit
		}
		if ended.CutShort = ended.CutShort || !i.Started || len(steps) > 0 && ended.End != evidence.Exited; ended.CutShort {
			break
		}
	}
	if i.Started && len(i.Host.Events) == 0 && len(i.Loaded.Of(evidence.Hooks)) > 0 {
		i.note("This Pi does not list its events, so the names of hooks were not checked.")
	}
	return nil
}

// keepLoaded falls back on what a Pi that did not start had loaded when it exited.
func (i *inspection) keepLoaded(o outcome) {
	i.Started, i.Open = i.Loaded != nil, o.open
	if i.Loaded == nil && o.Snapshot != nil {
		i.Loaded = loadedFrom(o.Snapshot, o.packages[0])
	}
	for _, tool := range o.offered {
		if i.Started && slices.Contains(i.Loaded.Names(evidence.Tools), tool.Name) {
			i.Offered[tool.Name] = tool.Parameters
		}
	}
}

// takeInventory is done after the turn too, for what a package registers late.
func (i *inspection) takeInventory(p *process) error {
	snapshot, err := p.Snapshot()
	if err != nil {
		return err
	}
	if snapshot.Partial != "" {
		i.note(fmt.Sprintf("Pi's loader could not be read (%s), so the inventory has only what Pi lists publicly and dropped resources were not looked for.", snapshot.Partial))
	}
	i.Loaded = loadedFrom(snapshot, p.home.Package)
	if providers := i.Loaded.Names(evidence.Providers); len(providers) > 0 {
		i.Loaded.Models, err = p.Models(providers)
	}
	return err
}

// playTurn has the model read a file when that makes the package's tool hooks run, and none of its tools.
func (i *inspection) playTurn(p *process) error {
	watchesTools := func(event string) bool { return strings.HasPrefix(event, "tool_") }
	if i.Loaded == nil || !slices.ContainsFunc(i.Loaded.Names(evidence.Hooks), watchesTools) || slices.Contains(i.Loaded.Names(evidence.Tools), "read") {
		return p.turn()
	}
	return p.turn(model.Call{ID: "call_read", Name: "read", Arguments: json.RawMessage(`{"path": "` + projectFile + `"}`)})
}

// checkReloaded finds the extensions that load only once. Pi carries on without them.
func checkReloaded(p *process) error {
	snapshot, err := p.Snapshot()
	if err == nil {
		p.errors = append(p.errors, snapshot.LoadErrors(p.home, evidence.Reload)...)
	}
	return err
}

// runPrintMode runs `pi -p`, which unlike the other modes waits for all that the package has left open.
func (i *inspection) runPrintMode(ctx context.Context) error {
	_, err := i.runPi(ctx, evidence.ForPrint, pi.Options{Mode: pi.Print, Prompt: greeting}, func(*process) error { return nil })
	return err
}
