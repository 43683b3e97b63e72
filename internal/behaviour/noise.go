package behaviour

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
)

// anything stands for a word, or a whole line, that differs from run to run.
const anything = "…"

// knownNoise matches what two runs may have in common by chance, or that would make every step worth another play.
var knownNoise = regexp.MustCompile(strings.Join([]string{
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
	`\d{4}-\d\d-\d\d([T _]\d\d[:-]\d\d[:-]\d\d([.-]\d+)?Z?)?`,
	`\b(127\.0\.0\.1|localhost):\d+`,
	`\b\d{1,2}:\d\d(:\d\d)?(\.\d+)?\b`,
	`\b[0-9a-f]{7,}\b`,
	`\b(\d{1,3}(\.\d+)? ?ms|\d+\.\d+ ?s|\ds)\b`,
	`(?i:"\w*(duration|elapsed|took)\w*": ?[\d.]+)`,
	`\bcall_\d+\b`,
	`[/-]h\d+[/.…-]`, // The folder of a sandbox's home shows in paths that are cut short, or made into a name.
}, "|"))

// quieter returns a function that takes the paths, the versions and the known noise out of a text.
func quieter(folders, versions []string) func(string) string {
	names := strings.NewReplacer(folders...)
	return func(text string) string {
		text = names.Replace(text)
		for _, version := range versions {
			text = strings.ReplaceAll(text, version, anything)
		}
		return knownNoise.ReplaceAllString(text, anything)
	}
}

var word = regexp.MustCompile(`[\pL\pN_-]+|.`)

func wordsOf(text string) []string { return word.FindAllString(text, -1) }

// blur returns a text with [anything] wherever another run's differs. It reports false if their lines cannot be paired.
func blur(text, other string) (string, bool) {
	lines, others := strings.Split(text, "\n"), strings.Split(other, "\n")
	if len(lines) != len(others) {
		return "", false
	}
	for i := range lines {
		words, otherWords := wordsOf(lines[i]), wordsOf(others[i])
		if len(words) != len(otherWords) {
			lines[i] = anything
			continue
		}
		for j := range words {
			if words[j] != otherWords[j] {
				words[j] = anything
			}
		}
		lines[i] = strings.Join(words, "")
	}
	return strings.Join(lines, "\n"), true
}

// alike reports whether two texts are the same, but for where either has [anything].
func alike(a, b string) bool {
	return a == b || slices.EqualFunc(strings.Split(a, "\n"), strings.Split(b, "\n"), func(a, b string) bool {
		return a == anything || b == anything || slices.EqualFunc(wordsOf(a), wordsOf(b), func(a, b string) bool { return a == b || a == anything || b == anything })
	})
}

// steady returns a fact as all the runs of one release have it. It reports false if they do not agree that far.
func steady(runs []outcome, key factKey) (fact evidence.Fact, ok bool) {
	fact, ok = runs[0][key], true
	for _, run := range runs[1:] {
		if again := run[key]; ok && again != fact {
			fact.Text, ok = blur(fact.Text, again.Text)
			ok = ok && again.State == fact.State
		}
	}
	fact.Aspect, fact.Name, fact.Call = key.aspect, key.name, key.call
	return fact, ok
}

// aspectOrder puts first what says most about a cause.
var aspectOrder = []evidence.Aspect{
	evidence.OfError, evidence.OfResult, evidence.OfDialog, evidence.OfNotice, evidence.OfMessage, evidence.OfOutput, evidence.OfFile, evidence.OfEntry,
	evidence.OfProgram, evidence.OfRequest, evidence.OfStatus, evidence.OfWidget, evidence.OfPrompt, evidence.OfOffer, evidence.OfScreen,
}

// changes returns the facts on which the runs of each release agree, and the two releases do not.
func changes(before, after []outcome) (found []evidence.FactChange) {
	either := maps.Clone(before[0])
	maps.Copy(either, after[0])
	keys := slices.SortedFunc(maps.Keys(either), func(a, b factKey) int {
		return cmp.Or(slices.Index(aspectOrder, a.aspect)-slices.Index(aspectOrder, b.aspect), cmp.Compare(a.name, b.name), a.call-b.call)
	})
	for _, key := range keys {
		old, oldSteady := steady(before, key)
		current, currentSteady := steady(after, key)
		if oldSteady && currentSteady && (old.State != current.State || !alike(old.Text, current.Text)) {
			found = append(found, evidence.FactChange{Before: old, After: current})
		}
	}
	return found
}
