package explore

import (
	"maps"
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// maxChangers is how many calls are made to give a tool something to remember.
const maxChangers = 8

var (
	looksLikeReading  = regexp.MustCompile(`(?i)list|get|show|status|read|recall|search|query|view`)
	looksLikeClearing = regexp.MustCompile(`(?i)clear|reset|delete|remove|forget`)
)

// stateTrials see whether what the tools keep in memory follows the session.
// Once all have run, one turn shows whether some calls change another's answer. Only then are the restarts spent.
func stateTrials(e *explorer, _ Player, res *result) []use {
	if res.round < againRound {
		return nil
	}
	reader, subject, changers := e.statefulCalls()
	if len(changers) == 0 {
		return nil
	}
	read, change := turn(reader), turn(changers...)
	probe := turn(slices.Concat([]scenario.Reply{reader}, changers, []scenario.Reply{reader})...)
	if e.once("state") {
		return []use{{subject: subject, round: againRound, steps: slices.Concat(do(scenario.NewSession), probe), variant: true}}
	}
	calls := res.traces.Last().Calls()
	if len(calls) != len(changers)+2 || calls[0].Text == calls[len(calls)-1].Text || !e.once("state changes") {
		return nil
	}
	restarted := slices.Concat(do(scenario.Restart), read)
	return []use{{subject: subject, round: againRound, variant: true, steps: slices.Concat(
		do(scenario.NewSession), restarted, change, read, read, restarted,
		do(scenario.Rewind), read, restarted,
		change, read, do(scenario.NewSession), read, restarted,
	)}}
}

// statefulCalls returns a call that seems to read, and others that may change its answer. Tools that keep files or do work have none.
func (e *explorer) statefulCalls() (reader scenario.Reply, subject evidence.Claim, changers []scenario.Reply) {
	for _, res := range e.results {
		made, _, worked := res.onlyCall()
		words, reply := made.Tool+jsonx.String(slices.Collect(maps.Values(made.With))), scenario.Reply{Calls: []scenario.Call{made}}
		switch {
		case !worked || res.opened || len(res.dialogs) > 0:
		case len(res.effects.Writes) > 0 || res.effects.StartedWork():
			return reader, subject, nil
		case looksLikeReading.MatchString(words):
			if reader.Calls == nil {
				reader, subject = reply, res.subject
			}
		case !looksLikeClearing.MatchString(words) && len(changers) < maxChangers:
			changers = append(changers, reply)
		}
	}
	if reader.Calls == nil {
		return reader, subject, nil
	}
	return reader, subject, changers
}

// savedTwice shows whether a second use changes what the first has saved, in a package that reads that back after /tree.
func savedTwice(e *explorer, _ Player, res *result) []use {
	saved := res.had(func(event evidence.Event) bool { return event.Kind == evidence.KindEntry })
	followsTree := slices.Contains(e.Loaded.Names(evidence.Hooks), "session_tree")
	if !saved || !followsTree || res.variant || res.opened || len(res.dialogs) > 0 || res.subject.Name == "" || !e.once(res.subject.Name, "saved") {
		return nil
	}
	return []use{{subject: res.subject, round: lastRound, steps: slices.Concat(res.steps, res.steps), variant: true}}
}
