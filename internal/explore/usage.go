package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// subcommand matches the names that code gives to the first word of a command's arguments.
const subcommand = `sub\w*|cmd|command|action|verb|args?|mode|first|head|trimmed|lower|normalized|flag|token`

var (
	comparedWord = regexp.MustCompile(`\b(?:` + subcommand + `)(?:\[0\])?\s*===?\s*["'](-{0,2}[a-z][\w-]{1,20})["']`)
	placeholder  = regexp.MustCompile(`<[^<>|]*>|\$\{[^}]*\}|\.\.\.|…`)
	amount       = regexp.MustCompile(`(?i)^<(n|\w*(num|count|index|days|seconds|ms|port|amount|limit|id)\w*)>$`)
	usageWord    = regexp.MustCompile(`^[\w./:@=#"-]+$`)
)

// usageLines gives a command the arguments that the package's pages and messages show, and the words that its code knows.
func usageLines(e *explorer, res *result) (uses []use) {
	if !res.isPlain() || res.subject.Kind != evidence.Commands {
		return nil
	}
	name := res.subject.Name
	usage := regexp.MustCompile(`(?m)(?:^\s*|[\x60"']\s*|: |\\n\s*)/` + regexp.QuoteMeta(name) + ` (.+?)(?:[\x60']|"[,;)]|  | [-—–#] |\\n|$)`)
	notices := slicex.Map(slicex.Filter(res.traces.Events(), func(event evidence.Event) bool { return event.Kind == evidence.KindNotify }),
		func(event evidence.Event) string { return event.Text })
	lines := submatches(usage, notices)
	if before, refused := strings.CutSuffix(strings.TrimPrefix(res.steps[0].Input, "/"+name), " test"); refused {
		lines = append(lines, slicex.Map(choicesIn(strings.Join(notices, "\n")), func(choice string) string { return before + " " + choice })...)
		if before == "" {
			lines = append(lines, e.subcommands(name)...)
		}
	}
	if e.once(name, "usage") {
		lines = slices.Concat(submatches(usage, e.Docs), submatches(usage, e.Texts), lines)
	}
	for _, arguments := range slices.Concat(slicex.Map(lines, instances)...) {
		if e.once(name, "argument", arguments) && e.fewer(maxChoices, name, "usages") {
			uses = append(uses, use{subject: res.subject, round: choiceRound, steps: when("/" + name + " " + arguments)})
		}
	}
	return uses
}

// subcommands returns the words with which the files that name a command compare the first of some arguments.
func (e *explorer) subcommands(command string) []string {
	files := slicex.Filter(e.Texts, func(text string) bool {
		return strings.Contains(text, "/"+command) || strings.Contains(text, `"`+command+`"`)
	})
	return first(maxSamples, slicex.Filter(slices.Concat(submatches(comparedWord, files), e.cases(`sub\w*|cmd|verb`)), isValue))
}

// instances returns the arguments that a usage line stands for, with a value for each placeholder, and each of its alternatives.
func instances(line string) []string {
	line = placeholder.ReplaceAllStringFunc(strings.ReplaceAll(line, `\|`, "|"), func(name string) string {
		if amount.MatchString(name) {
			return "1"
		}
		return "test"
	})
	all := []string{""}
	for _, word := range first(5, strings.Fields(strings.NewReplacer("[", "", "]", "", "<", "", ">", "", " | ", "|").Replace(line))) {
		var longer []string
		for _, option := range slicex.Filter(strings.Split(word, "|"), usageWord.MatchString) {
			longer = append(longer, slicex.Map(all, func(start string) string { return strings.TrimSpace(start + " " + option) })...)
		}
		if longer == nil {
			break
		}
		all = first(2*maxValues, longer)
	}
	return slicex.Filter(all, func(arguments string) bool { return arguments != "" })
}
