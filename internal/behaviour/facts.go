package behaviour

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// An outcome is the facts of one step.
type outcome map[factKey]evidence.Fact

type factKey struct {
	aspect evidence.Aspect
	name   string
	call   int
}

func keyOf(f evidence.Fact) factKey { return factKey{f.Aspect, f.Name, f.Call} }

// outcomeOf returns what a step showed and did, with what is known to be noise left out.
func outcomeOf(traces evidence.Traces, versions []string) outcome {
	all := outcome{}
	for _, t := range traces {
		seen := cmp.Or(t.Seen, &evidence.Seen{})
		quiet := quieter(seen.Folders, versions)
		for _, f := range slices.Concat(callFacts(t), eventFacts(t), errorFacts(t), seenFacts(t, seen), screenFacts(t, seen)) {
			f.Name, f.With, f.Text, f.State = quiet(f.Name), quiet(f.With), quiet(strings.TrimSpace(f.Text)), cmp.Or(f.State, evidence.Present)
			if earlier, known := all[keyOf(f)]; known {
				f.Text = earlier.Text + "\n" + f.Text
			}
			all[keyOf(f)] = f
		}
	}
	return all
}

var callStates = map[evidence.CallOutcome]evidence.FactState{
	evidence.Blocked: evidence.WasBlocked, evidence.Withheld: evidence.LetThrough, evidence.Invalid: evidence.Rejected, evidence.Unknown: evidence.NotOffered,
}

// callFacts counts the calls in the model's order, since parallel ones end in any.
func callFacts(t evidence.Trace) (facts []evidence.Fact) {
	calls, counts := t.Calls(), map[string]int{}
	slices.SortStableFunc(calls, func(a, b evidence.Call) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	for _, call := range calls {
		f := evidence.Fact{Aspect: evidence.OfResult, Name: call.Name, Call: counts[call.Name], With: string(call.Arguments), State: callStates[call.Outcome]}
		switch counts[call.Name]++; {
		case call.Outcome == evidence.Blocked:
			f.Text = call.Reason
		case call.Outcome == evidence.Withheld:
		case f.State == "" && call.IsError:
			f.State, f.Text = evidence.Failed, call.Text
		default:
			f.Text = call.Text
		}
		facts = append(facts, f)
	}
	return facts
}

func eventFacts(t evidence.Trace) (facts []evidence.Fact) {
	for _, e := range t.Events {
		f := evidence.Fact{Name: e.Key, Text: e.Text}
		switch e.Kind {
		case evidence.KindNotify:
			f.Aspect = evidence.OfNotice
		case evidence.KindDialog:
			f.Aspect, f.Name = evidence.OfDialog, e.Dialog.Method
			f.Text = strings.Join(slices.Concat([]string{e.Dialog.Title, e.Dialog.Message}, e.Dialog.Options), "\n")
		case evidence.KindMessage:
			f.Aspect, f.Name, f.Text = evidence.OfMessage, cmp.Or(e.Key, e.Role), e.Text+e.Failure
		case evidence.KindBash, evidence.KindConsole:
			f.Aspect = evidence.OfOutput
		case evidence.KindEntry:
			f.Aspect, f.Text = evidence.OfEntry, string(e.Data)
		case evidence.KindStatus, evidence.KindWidget:
			// How often one is redrawn is a matter of timing, so only the last counts, once the work is done.
			if t.Outcome != evidence.Open && t.Outcome != evidence.Working {
				f.Aspect = evidence.Aspect(e.Kind)
			}
			facts = slices.DeleteFunc(facts, func(earlier evidence.Fact) bool { return keyOf(earlier) == keyOf(f) })
		default:
		}
		if f.Aspect != "" && e.Role != "toolResult" && (f.Text != "" || e.Kind != evidence.KindMessage) {
			facts = append(facts, f)
		}
	}
	return facts
}

// errorFacts leaves a tool's own error to its call.
func errorFacts(t evidence.Trace) (facts []evidence.Fact) {
	for _, e := range t.Errors {
		if e.IsFatal() || e.Went == evidence.ToPi && e.Origin != evidence.ToolCall {
			facts = append(facts, evidence.Fact{Aspect: evidence.OfError, State: evidence.Failed, Text: e.Message})
		}
	}
	return facts
}

func seenFacts(t evidence.Trace, seen *evidence.Seen) (facts []evidence.Fact) {
	addAll := func(aspect evidence.Aspect, texts map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			facts = append(facts, evidence.Fact{Aspect: aspect, Name: name, Text: texts[name]})
		}
	}
	if seen.System != "" {
		facts = append(facts, evidence.Fact{Aspect: evidence.OfPrompt, Text: seen.System})
	}
	addAll(evidence.OfOffer, seen.Tools)
	addAll(evidence.OfFile, seen.Files)
	addAll(evidence.OfRequest, seen.Requests)
	for _, name := range seen.Removed {
		facts = append(facts, evidence.Fact{Aspect: evidence.OfFile, Name: name, State: evidence.Deleted})
	}
	for _, r := range t.Effects.Fetched {
		if !slices.Contains(t.Effects.AnsweredHosts, r.Host) {
			facts = append(facts, evidence.Fact{Aspect: evidence.OfRequest, Name: r.Method + " " + r.Host + r.Path})
		}
	}
	for _, line := range slices.Compact(slices.Sorted(slices.Values(seen.Commands))) {
		program, _, _ := strings.Cut(line, " ")
		facts = append(facts, evidence.Fact{Aspect: evidence.OfProgram, Name: path.Base(program), Text: line})
	}
	return facts
}

// restless matches a line that changes by itself: the tokens in Pi's footer, or a spinner.
var restless = regexp.MustCompile(`%/\d+(\.\d+)?[kM]\b|[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]`)

// screenFacts has the lines that a step drew, since the rest of the screen tells of earlier steps.
func screenFacts(t evidence.Trace, seen *evidence.Seen) []evidence.Fact {
	drawn := slicex.Without(strings.Split(seen.Screen, "\n"), strings.Split(seen.ScreenBefore, "\n"))
	drawn = slicex.Filter(drawn, func(line string) bool { return strings.Trim(line, " ─") != "" && !restless.MatchString(line) })
	if len(drawn) == 0 || !t.Effects.Drew && t.Outcome != evidence.Open {
		return nil
	}
	return []evidence.Fact{{Aspect: evidence.OfScreen, Text: strings.Join(drawn, "\n")}}
}
