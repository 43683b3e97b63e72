package rules

import (
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "secret-leak", Severity: report.Error,
			Summary: "A key reaches the model, the session file or another host.",
			Explanation: "What the model gets goes to its provider, and users share their session files. The tour gives the package a made-up key, " +
				"has its requests pass and fail, and follows that key.",
			Example: "if (!response.ok) throw new Error(`GET ${urlWithKey} gave ${response.status}`);",
			Fix:     "Keep the key out of results, messages and entries, and send it only to its own service.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(secretLeakWordings), Compare: []comparison{showsKey, sendsKey},
	})
}

var secretLeakWordings = map[string]wording{
	evidence.KeyShown: {
		message: "{source} puts the user's key into {value}.",
		fix:     "leave the key out of that text. If it is part of an address, send it in a header, or name only the host and the path.",
	},
	evidence.KeySent: {
		message: "{source} sends the user's key to whatever host the model names in {value}.",
		fix:     "add the key only to requests for its own service.",
	},
}

func hasKey(text string) bool { return strings.Contains(text, scenario.MadeUpKey) }

// showsKey leaves out a step that was itself given the key, and the results of Pi's own tools.
func showsKey(traces evidence.Traces) []evidence.Error {
	t := traces.Last()
	if hasKey(t.Input) || len(slicex.Filter(t.Calls(), func(c evidence.Call) bool { return hasKey(string(c.Arguments)) })) > 0 {
		return nil
	}
	for _, event := range t.Events {
		by, into := slicex.First(t.Entered, func(evidence.Claim) bool { return true }), ""
		if event.Call != nil {
			by = enteredTool(t, *event.Call)
		}
		switch call := event.Call; {
		case call != nil && by.Name == "":
		case call != nil && hasKey(call.Text):
			into = "its result, which goes to the model"
		case call != nil && hasKey(string(call.Details)):
			into = "its result's details, which Pi saves in the session file"
		case event.Kind == evidence.KindMessage && event.Role != "assistant" && hasKey(event.Text):
			into = "a message, which goes to the model"
		case event.Kind == evidence.KindEntry && hasKey(string(event.Data)):
			into = "an entry, which Pi saves in the session file"
		}
		if into != "" {
			found := breachBy(by, evidence.KeyShown, into)
			if thrown := slicex.First(t.Errors, func(e evidence.Error) bool { return hasKey(e.Message) && e.Line > 0 }); thrown.Line > 0 {
				found[0].File, found[0].Line = thrown.File, thrown.Line
			}
			return found
		}
	}
	return nil
}

// namesPage matches a parameter for any page. One such as baseUrl is there to say where the key's own service is.
var namesPage = regexp.MustCompile(`(?i)^(url|uri|link|page)s?$`)

// sendsKey finds the key in a request to a host that no service has, and that the model has named.
func sendsKey(traces evidence.Traces) []evidence.Error {
	t := traces.Last()
	for _, host := range slicex.Filter(t.Effects.KeySentTo, evidence.IsMadeUpHost) {
		for _, call := range t.Calls() {
			if name := argumentWith(call, "//"+host); namesPage.MatchString(name) && enteredTool(t, call).Name != "" {
				return breachBy(enteredTool(t, call), evidence.KeySent, name)
			}
		}
	}
	return nil
}
