package explore

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

var (
	namesCode     = regexp.MustCompile(`(?i)command|cmd|script|code|shell|exec|arg[sv]|flags|expr|program|^run|check|verify|gate`)
	describesCode = regexp.MustCompile(`(?i)\b(commands?|shell|scripts?|bash|code to|arguments|flags|CLI|execut\w+)\b`)
)

// isCode reports whether a parameter may be there to be run.
func (p parameter) isCode() bool {
	return namesCode.MatchString(p.name) || describesCode.MatchString(p.description)
}

var awkwardText = `Grüße "世界" 🌍 it's a \ <b> 100% ` + strings.Repeat("long", 60)

// markerText makes the marker wherever a shell reads it, in either kind of quotes or in none.
const markerText = "test'$(touch " + scenario.Marker + ")'$(touch " + scenario.Marker + ")"

func hostile(subject evidence.Claim, label string, steps []scenario.Step) use {
	steps[0].Intent = scenario.Hostile
	return use{subject: subject, round: lastRound, steps: steps, variant: true, label: subject.Name + " with " + label}
}

// awkwardArguments gives a tool that has worked texts that are empty, and texts that are long and odd.
func awkwardArguments(e *explorer, res *result) []use {
	made, ended, is := res.plainCall()
	with := func(text string) scenario.Call {
		changed := made
		for name, value := range made.With {
			if !(parameter{name: name, description: e.schemaOf(made.Tool).Get("properties." + gjson.Escape(name) + ".description").Str}).isCode() {
				// Only a text that means nothing is changed, so that a path still leads somewhere.
				encoded := strings.ReplaceAll(jsonx.String(map[string]any{name: value}), `:"test"`, ":"+jsonx.String(text))
				changed = withArgument(changed, name, scenario.Arguments([]byte(encoded), func(same string) string { return same })[name])
			}
		}
		return changed
	}
	if !is || ended.IsError || jsonx.String(with("").With) == jsonx.String(made.With) || !e.onceEver(made.Tool, "awkward") {
		return nil
	}
	return []use{hostile(res.subject, "empty texts", calling(with(""))), hostile(res.subject, "long and odd texts", calling(with(awkwardText)))}
}

var usesShell = regexp.MustCompile(`\bexec(Sync|Async)?\(\s*[^"'\s]|\bshell:|["']-l?c["']|promisify\(\w*\.?exec\)`)

// shellSyntax gives each parameter of a tool that has run a program a text that a shell would act on.
func shellSyntax(e *explorer, res *result) (uses []use) {
	made, _, is := res.plainCall()
	if !is || len(res.effects.Programs)+len(res.effects.WantsOf(evidence.WantsProgram)) == 0 || !e.CodeMatches(usesShell) {
		return nil
	}
	for _, p := range e.textParameters(made.Tool) {
		if made.With[p.name] != nil && !p.isCode() && e.onceEver(made.Tool, "shell", p.name) && e.fewer(maxValues, made.Tool, "shell") {
			uses = append(uses, hostile(res.subject, "shell syntax in "+p.name, calling(p.set(made, markerText))))
		}
	}
	return uses
}
