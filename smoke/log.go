package smoke

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// An observation is an item of some subject, or else a request from which several are read.
type observation struct {
	subject scenario.Subject
	name    string
	item    match.Item
	request *model.Request
}

// processes is the subject under which each start of Pi is logged, named by its mode.
const processes scenario.Subject = "processes"

func logged(log []observation, subject scenario.Subject, name string) bool {
	return slices.ContainsFunc(log, func(seen observation) bool { return seen.subject == subject && seen.name == name })
}

func (p *Player) add(subject scenario.Subject, name string, it match.Item) {
	p.keep(observation{subject: subject, name: name, item: it}, len(it.Value.Raw)+len(it.Texts[0]))
}

// maxLog bounds what a scenario keeps, in bytes, since a package can loop.
const maxLog = 32 << 20

var errLogFull = fmt.Errorf("the scenario's requests and events passed the limit of %d MiB\n  fix: split it into shorter scenarios, or look for a loop", maxLog>>20)

func (p *Player) keep(seen observation, size int) {
	if p.logged += size; p.logged <= maxLog {
		p.log = append(p.log, seen)
	}
}

func (p *Player) addText(subject scenario.Subject, text string) {
	p.add(subject, "", match.TextItems(text)[0])
}

func (p *Player) noteRequest(request model.Request) {
	p.traced("request", request.Raw)
	p.seeModelRequest(request)
	p.pictureRequest(request)
	subject := scenario.Requests
	if request.Main {
		p.notePrompt(request.System)
	} else {
		subject = scenario.Side
		p.trace.Effects.SideRequests++
	}
	p.keep(observation{subject: subject, request: &request}, len(request.Raw))
}

func (p *Player) note(event evidence.Event) {
	p.traced("event", event)
	// A state is no event of a step's, and Pi's own events are for the checks that ask for them.
	isState := slices.Contains([]evidence.EventKind{evidence.KindSession, evidence.KindEditor, evidence.KindActive, evidence.KindContext}, event.Kind)
	if isState {
		p.states[event.Kind] = event
	} else if event.Kind != evidence.KindEvent && (len(p.trace.Events) < maxEvents || p.options.user != nil) {
		p.trace.Events = append(p.trace.Events, event)
	}
	switch event.Kind {
	case evidence.KindSession:
		p.enterSession(event.Key)
	case evidence.KindAnswer:
		p.noteAnswer(event)
	case evidence.KindRequest:
		p.result.Usage.Turns++
		if event.Data != nil {
			request := model.ParseRequest(event.Data)
			request.Main = true
			p.pictureRequest(request)
			p.keep(observation{subject: scenario.Requests, request: &request}, len(event.Data))
		}
	case evidence.KindCall:
		p.result.Usage.Calls++
	case evidence.KindMessage:
		p.result.Usage = p.result.Usage.Plus(event.Usage)
	}
	for _, subject := range subjects {
		// The text of a call step is the tool's, and not the model's made-up word after it.
		if subject.inEvent != nil && (subject.Key != string(scenario.Text) || p.step.Action != scenario.CallTool) {
			for _, it := range subject.inEvent(event) {
				p.add(scenario.Subject(subject.Key), "", it)
			}
		}
	}
	p.judgeEvent(event)
}

// items returns what a check looks at in a part of the log.
func (p *Player) items(log []observation, check scenario.Check) []match.Item {
	if read := subjectOf(check).read; read != nil {
		return slicex.Map(read(p, log, check), p.unlinkItem)
	}
	return slicex.Map(loggedItems(log, check), p.unlinkItem)
}

func loggedItems(log []observation, check scenario.Check) []match.Item {
	// A status that is taken down is not one that is shown, unless the check asks about that.
	wantsCleared := check.Matcher.Names("cleared")
	var found []match.Item
	for _, seen := range log {
		switch {
		case seen.subject != check.Subject || seen.name != check.Name:
		case seen.request != nil:
			found = append(found, modelRequestItem(*seen.request))
		case wantsCleared || !seen.item.Value.Get("cleared").Bool():
			found = append(found, seen.item)
		}
	}
	return found
}

// calls returns the calls that ran. What a live model tried counts too, as does a blocked call that the check asks about.
func (p *Player) calls(log []observation, check scenario.Check) []match.Item {
	wantsBlocked := p.scenario.Live != nil || check.Matcher.Names("blocked")
	return slices.DeleteFunc(loggedItems(log, check), func(it match.Item) bool {
		return !it.Value.Exists() || it.Value.Get("blocked").Bool() && !wantsBlocked
	})
}

// received reads one part of the main agent's requests. Each request repeats
// the conversation, so an item counts as often as the fullest request has it.
func received(part func(model.Request) []match.Item) func(*Player, []observation, scenario.Check) []match.Item {
	return func(_ *Player, log []observation, _ scenario.Check) (found []match.Item) {
		most := map[string]int{}
		for _, seen := range log {
			if seen.subject != scenario.Requests {
				continue
			}
			here := map[string]int{}
			for _, it := range part(*seen.request) {
				key := it.Texts[0] + it.Value.Raw
				if here[key]++; here[key] > most[key] {
					most[key], found = here[key], append(found, it)
				}
			}
		}
		return found
	}
}
