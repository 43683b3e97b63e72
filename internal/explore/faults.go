package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file plays a use again while its world fails.

// maxBroken is how many uses meet every fault. The others meet the first.
const maxBroken = 2

func fault(f scenario.Fault) []scenario.Step {
	return []scenario.Step{madeUp(scenario.Break, string(f))}
}

func damages(step scenario.Step) bool {
	return step.Action == scenario.Break || step.Action == scenario.CutFile
}

// boundsWaits matches code that may give a request a time limit, which the tour would have to sit out.
var boundsWaits = regexp.MustCompile(`(?i)timeout|deadline`)

// failingWorld has the stand-ins that have answered a use fail it.
func failingWorld(e *explorer, res *result) (uses []use) {
	if res.ended != evidence.Idle || res.exact || slices.ContainsFunc(res.steps, damages) || res.variant && res.subject.Name != "" || res.label != "" {
		return nil
	}
	var faults []scenario.Fault
	if hosts := res.effects.AnsweredHosts; len(hosts) > 0 && e.onceEver(res.subject.Name, "servers fail") {
		if faults = append(faults, scenario.Unauthorized); e.fewer(maxBroken, "servers fail") {
			faults = append(faults, scenario.Refused, scenario.Broken, scenario.RateLimited, scenario.ErrorPage)
		}
		// Only the pages of the web at large can be of any size.
		if slices.Contains(hosts, anyPage) && e.onceEver("huge") {
			faults = append(faults, scenario.HugePage)
		}
		if (res.subject.Kind == evidence.Tools || res.subject.Name == "" && !e.CodeMatches(boundsWaits)) && e.onceEver("hung") {
			faults = append(faults, scenario.Hung)
		}
	}
	if len(res.effects.AnsweredPrograms) > 0 && e.onceEver(res.subject.Name, "programs fail") && e.fewer(maxBroken, "programs fail") {
		faults = append(faults, scenario.ProgramFails, scenario.ProgramIsQuiet)
	}
	for _, f := range faults {
		steps := slices.Concat(fault(f), res.again(), e.backgroundOf(res), fault(scenario.NoFault))
		uses = append(uses, use{subject: res.subject, round: variantRound, steps: steps, answers: res.answers, variant: true, label: res.name() + ", fault: " + string(f)})
	}
	return uses
}

// backgroundOf lets the work end that a result may have left running.
func (e *explorer) backgroundOf(res *result) []scenario.Step {
	if res.subject.Kind == evidence.Tools && res.effects.Timers == 0 {
		return nil
	}
	return do(scenario.FinishWork)
}

// cutFiles cuts short a JSON file that a use has saved, and then has the package read it.
func cutFiles(e *explorer, res *result) (uses []use) {
	if res.ended != evidence.Idle || res.variant || res.opened {
		return nil
	}
	for _, saved := range slicex.Filter(res.effects.Writes, func(w evidence.Write) bool { return strings.HasSuffix(w.Path, ".json") && w.Size > 1 }) {
		reads := func(other *result) bool {
			return slices.ContainsFunc(other.effects.Wants, func(w evidence.Want) bool { return w.Name == saved.Path })
		}
		reader, then := slicex.First(e.seen, reads), []scenario.Step(nil)
		switch {
		case reader == nil || !e.onceEver("cut", saved.Path):
		case evidence.IsUsersFile(saved.Path):
			then = res.again()
		case reader.isStart() && e.onceEver("cut and restart"):
			then = do(scenario.Restart)
		case !reader.variant && e.fewer(maxBroken, "cut"):
			then = slices.Concat(reader.again(), e.backgroundOf(reader))
		}
		if then != nil {
			cut := scenario.Step{Action: scenario.CutFile, Intent: scenario.MadeUp, Input: evidence.InWorld(saved.Path)}
			steps := slices.Concat(res.again(), []scenario.Step{cut}, then, fault(scenario.NoFault))
			uses = append(uses, use{subject: res.subject, round: againRound, steps: steps, answers: slices.Concat(res.given, res.given), variant: true, label: cut.Input + " cut short"})
		}
	}
	return uses
}
