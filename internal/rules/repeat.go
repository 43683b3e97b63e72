package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/config/yamltext"
	"github.com/piverify/piverify/internal/evidence"
)

// withRepeat adds the tour's steps to a diagnostic, and makes a warning of one that those steps do not prove.
func withRepeat(d Diagnostic, f fault) Diagnostic {
	d.Repeat = scenarioYAML(f.Repeat)
	if doubt := repeatDoubt(f); doubt != "" {
		d.Detail = strings.TrimSpace(doubt + "\n" + d.Detail)
		return d.asWarning()
	}
	return d
}

// repeatDoubt says why an error of the tour may hurt no user, or is "".
func repeatDoubt(f fault) string {
	switch {
	case f.Repeat == nil:
	case !f.Repeat.Confirmed:
		return "It did not happen again when the same steps were played in a fresh Pi."
	case f.Repeat.Inactive != "":
		return "The package had not offered " + f.Repeat.Inactive + " to the model; the tour activated it."
	case f.Repeat.Print && (f.Origin == evidence.Command || f.Origin == evidence.CommandText):
		return "It happens only with no user interface, where commands are seldom given."
	}
	return ""
}

// scenarioYAML writes the steps as an item of a config's `scenarios`.
func scenarioYAML(repeat *evidence.Repeat) string {
	mode := "tui"
	if repeat.Print {
		mode = "print"
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(evidence.TourFiles)) {
		files = append(files, name+": "+strconv.Quote(evidence.TourFiles[name]))
	}
	lines := []string{"- mode: " + mode, "  git: true", "  files: {" + strings.Join(files, ", ") + "}"}
	if repeat.Args != nil {
		lines = append(lines, "  args: "+yamltext.List(repeat.Args, yamltext.Scalar))
	}
	if repeat.Model != "" {
		lines = append(lines, "  provider: {model: "+yamltext.Scalar(repeat.Model)+`, url: "${model}"}`)
	}
	lines = append(lines, "  steps:")
	steps := joinKeys(repeat.Steps)
	if len(steps) == 0 {
		steps = []evidence.Step{{When: "Hello."}}
	}
	for _, step := range steps {
		lines = append(lines, "    - "+stepYAML(step))
	}
	return strings.Join(lines, "\n")
}

// joinKeys makes one step of keys that are pressed in a row.
func joinKeys(steps []evidence.Step) (joined []evidence.Step) {
	for _, step := range steps {
		if last := len(joined) - 1; last >= 0 && step.Keys != nil && joined[last].Keys != nil {
			joined[last].Keys, joined[last].Answers = slices.Concat(joined[last].Keys, step.Keys), slices.Concat(joined[last].Answers, step.Answers)
		} else {
			joined = append(joined, step)
		}
	}
	return joined
}

func stepYAML(step evidence.Step) string {
	var fields []string
	switch {
	case step.Do != "":
		fields = append(fields, "do: "+string(step.Do))
	case step.Keys != nil:
		fields = append(fields, "keys: "+yamltext.List(step.Keys, yamltext.Scalar))
	case step.Bash != "":
		fields = append(fields, "bash: "+yamltext.Scalar(step.Bash))
	default:
		fields = append(fields, "when: "+yamltext.Scalar(step.When))
	}
	if n := len(step.Model); n > 0 {
		replies := step.Model
		if last := replies[n-1]; last.Tool != "" && !last.Abort {
			replies = append(slices.Clone(replies), evidence.Reply{Says: "OK."})
		}
		fields = append(fields, "model: "+yamltext.List(replies, replyYAML))
	}
	var answers []string
	for _, method := range []string{"confirm", "select", "input", "editor"} {
		if given := slices.DeleteFunc(slices.Clone(step.Answers), func(a evidence.Answer) bool { return a.Method != method }); len(given) > 0 {
			answers = append(answers, method+": "+yamltext.List(given, answerYAML))
		}
	}
	if answers != nil {
		fields = append(fields, "ui: {"+strings.Join(answers, ", ")+"}")
	}
	if len(fields) == 1 {
		return fields[0]
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func replyYAML(reply evidence.Reply) string {
	switch {
	case reply.Status != 0:
		return fmt.Sprintf("{error: {status: %d, message: %s}}", reply.Status, yamltext.Scalar(reply.Says))
	case reply.Tool == "":
		return "{says: " + yamltext.Scalar(reply.Says) + "}"
	case reply.Abort:
		return fmt.Sprintf("{calls: %s, with: %s, abort: true}", yamltext.Scalar(reply.Tool), reply.With)
	case reply.Fails:
		return fmt.Sprintf("{calls: %s, with: %s, expect: {error: true}}", yamltext.Scalar(reply.Tool), reply.With)
	}
	return fmt.Sprintf("{calls: %s, with: %s}", yamltext.Scalar(reply.Tool), reply.With)
}

func answerYAML(answer evidence.Answer) string {
	switch {
	case answer.Cancel:
		return "cancel"
	case answer.Method == "confirm":
		return "yes"
	case answer.Method == "select":
		return strconv.Itoa(answer.Index)
	}
	return strconv.Quote(answer.Text)
}
