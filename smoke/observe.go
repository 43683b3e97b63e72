package smoke

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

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
	switch event.Kind {
	case pi.KindSession:
		s.sessionFile = event.Key
	case pi.KindRequest:
		s.result.Scenario.Usage.Turns++
		if event.Data != nil {
			s.keep(observation{subject: Requests, request: liveRequest(event.Data)}, len(event.Data))
		}
	case pi.KindCall:
		s.noteCall(*event.Call)
	case pi.KindMessage:
		s.noteMessage(event)
	case pi.KindBash:
		s.addText(Text, event.Text)
	case pi.KindDialog:
		d := event.Dialog
		fields := map[string]any{"kind": d.Method, "title": d.Title, "message": d.Message, "options": append([]string{}, d.Options...)}
		s.add(Dialogs, "", record(fields, append(nonEmpty(d.Title, d.Message), d.Options...)...))
	case pi.KindNotify:
		s.add(Notify, "", record(map[string]any{"text": event.Text, "level": event.Key}, event.Text))
	case pi.KindStatus, pi.KindWidget:
		s.add(Subject(event.Kind), "", record(map[string]any{"key": event.Key, "text": event.Text, "cleared": event.Cleared}, event.Text))
	case pi.KindEntry:
		s.add(Entries, "", record(map[string]any{"type": event.Key, "data": event.Data}, nonEmpty(event.Key, string(event.Data))...))
	}
	s.driver.observe(event)
}

// nonEmpty returns the first text, and those of the others that are not empty.
func nonEmpty(first string, others ...string) []string {
	return append([]string{first}, slices.DeleteFunc(others, func(text string) bool { return text == "" })...)
}

func (s *scenarioEnv) noteCall(call pi.Call) {
	s.result.Scenario.Usage.Calls++
	if call.Outcome != pi.Ran && call.Outcome != pi.Threw {
		return
	}
	if !call.Mocked {
		s.tools[call.Name] = true
	}
	s.add(Calls, "", record(map[string]any{
		"tool": call.Name, "with": call.Arguments, "text": call.Text, "details": call.Details,
		"error": call.IsError, "mocked": call.Mocked,
	}, call.Name))
}

func (s *scenarioEnv) noteMessage(event pi.Event) {
	s.result.Scenario.Usage = s.result.Scenario.Usage.Plus(event.Usage)
	switch {
	case event.Role == "assistant" && event.Text != "":
		s.addText(Text, event.Text)
	case event.Role == "custom":
		s.add(Sent, "", record(map[string]any{"type": event.Key, "text": event.Text, "details": event.Data}, event.Text))
	}
}

// items returns what a check looks at in a part of the log.
func items(log []observation, check Check) []item {
	switch check.Subject {
	case System, User, Messages, Tools:
		return received(log, check.Subject)
	}
	// A status that is taken down is not one that is shown, unless the check asks about that.
	wantsCleared := check.Matcher.mentions(func(m Matcher) bool {
		return slices.ContainsFunc(m.Fields, func(f Field) bool { return f.Path == "cleared" })
	})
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

// received returns one part of the main agent's requests. Each request repeats
// the conversation, so an item counts as often as the fullest request has it.
func received(log []observation, subject Subject) []item {
	var found []item
	most := map[string]int{}
	for _, seen := range log {
		if seen.subject != Requests {
			continue
		}
		here := map[string]int{}
		for _, it := range partOf(*seen.request, subject) {
			key := it.texts[0] + it.value.Raw
			if here[key]++; here[key] > most[key] {
				most[key], found = here[key], append(found, it)
			}
		}
	}
	return found
}

func partOf(request model.Request, subject Subject) []item {
	switch subject {
	case System:
		return textItems(request.System)
	case User:
		return textItems(userTexts(request)...)
	case Tools:
		return mapped(request.Tools, func(tool model.Tool) item {
			fields := map[string]any{"name": tool.Name, "description": tool.Description, "parameters": gjson.ParseBytes(tool.Parameters).Value()}
			return record(fields, tool.Name)
		})
	}
	return mapped(request.Messages, func(message model.Message) item {
		return record(map[string]any{"role": message.Role, "text": message.Text}, message.Text)
	})
}

func userTexts(request model.Request) []string {
	texts := []string{}
	for _, message := range request.Messages {
		if message.Role == "user" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// modelRequestItem reads as any of the request's messages, and shows as the last.
func modelRequestItem(request model.Request) item {
	texts := mapped(request.Messages, func(message model.Message) string { return message.Text })
	slices.Reverse(texts)
	return record(map[string]any{
		"model": gjson.GetBytes(request.Raw, "model").String(), "system": request.System,
		"user": userTexts(request), "body": request.Raw,
	}, append(texts, request.System)...)
}

// withJSON adds the field "json" if content is JSON.
func withJSON(fields map[string]any, content []byte) map[string]any {
	if json.Valid(content) {
		fields["json"] = json.RawMessage(content)
	}
	return fields
}
