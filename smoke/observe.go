package smoke

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

// An observation is an item of some subject, or else a request from which several are read.
type observation struct {
	subject Subject
	name    string
	item    item
	request *model.Request
}

// processes is the subject under which each start of Pi is logged, named by its mode.
const processes Subject = "processes"

func logged(log []observation, subject Subject, name string) bool {
	return slices.ContainsFunc(log, func(seen observation) bool { return seen.subject == subject && seen.name == name })
}

func (s *scenarioEnv) add(subject Subject, name string, it item) {
	s.keep(observation{subject: subject, name: name, item: it}, len(it.value.Raw)+len(it.texts[0]))
}

// maxLog bounds what a scenario keeps, in bytes, since a package can loop.
const maxLog = 32 << 20

var errLogFull = fmt.Errorf("the scenario's requests and events passed the limit of %d MiB\n  fix: split it into shorter scenarios, or look for a loop", maxLog>>20)

func (s *scenarioEnv) keep(seen observation, size int) {
	if s.logged += size; s.logged <= maxLog {
		s.log = append(s.log, seen)
	}
}

func (s *scenarioEnv) addText(subject Subject, text string) {
	s.add(subject, "", textItems(text)[0])
}

func (s *scenarioEnv) noteRequest(request model.Request) {
	s.traced("request", request.Raw)
	subject := Side
	if request.Main {
		subject = Requests
	}
	s.keep(observation{subject: subject, request: &request}, len(request.Raw))
}

func (s *scenarioEnv) note(event pi.Event) {
	s.traced("event", event)
	s.timeline.AddEvent(event)
	switch event.Kind {
	case pi.KindSession:
		s.enterSession(event.Key)
	case pi.KindEditor, pi.KindActive:
		s.states[event.Kind] = event.Data
	case pi.KindAnswer:
		s.noteAnswer(event)
	case pi.KindRequest:
		s.result.Usage.Turns++
		if event.Data != nil {
			s.keep(observation{subject: Requests, request: new(model.ParseRequest(event.Data))}, len(event.Data))
		}
	case pi.KindCall:
		s.result.Usage.Calls++
		if ran(*event.Call) && !event.Call.Mocked {
			s.tools[event.Call.Name] = true
		}
	case pi.KindMessage:
		s.result.Usage = s.result.Usage.Plus(event.Usage)
	}
	for _, subject := range subjects {
		if subject.inEvent != nil {
			for _, it := range subject.inEvent(event) {
				s.add(Subject(subject.Key), "", it)
			}
		}
	}
	s.driver.observe(event)
}

// items returns what a check looks at in a part of the log.
func (p *stepRunner) items(log []observation, check Check) []item {
	if read := check.subject().read; read != nil {
		return mapped(read(p, log, check), p.unlinkItem)
	}
	return mapped(loggedItems(log, check), p.unlinkItem)
}

func loggedItems(log []observation, check Check) []item {
	// A status that is taken down is not one that is shown, unless the check asks about that.
	wantsCleared := check.Matcher.names("cleared")
	var found []item
	for _, seen := range log {
		switch {
		case seen.subject != check.Subject || seen.name != check.Name:
		case seen.request != nil:
			found = append(found, modelRequestItem(*seen.request))
		case wantsCleared || !seen.item.value.Get("cleared").Bool():
			found = append(found, seen.item)
		}
	}
	return found
}

// calls returns the calls that ran. What a live model tried counts too, as does a blocked call that the check asks about.
func (p *stepRunner) calls(log []observation, check Check) []item {
	wantsBlocked := p.scenario.Live != nil || check.Matcher.names("blocked")
	return slices.DeleteFunc(loggedItems(log, check), func(it item) bool {
		return !it.value.Exists() || it.value.Get("blocked").Bool() && !wantsBlocked
	})
}

// received reads one part of the main agent's requests. Each request repeats
// the conversation, so an item counts as often as the fullest request has it.
func received(part func(model.Request) []item) func(*stepRunner, []observation, Check) []item {
	return func(_ *stepRunner, log []observation, _ Check) (found []item) {
		most := map[string]int{}
		for _, seen := range log {
			if seen.subject != Requests {
				continue
			}
			here := map[string]int{}
			for _, it := range part(*seen.request) {
				key := it.texts[0] + it.value.Raw
				if here[key]++; here[key] > most[key] {
					most[key], found = here[key], append(found, it)
				}
			}
		}
		return found
	}
}
