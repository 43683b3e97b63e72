package explore

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file finds the values that a tool takes: in its refusals, in the results of other calls, and in the package's code and pages.

// maxValues is how many values of one origin a parameter gets.
const maxValues = 4

// A parameter is one of a tool's that takes any text, or a list of texts.
type parameter struct {
	name, description string
	isList            bool
}

func (e *explorer) schemaOf(tool string) gjson.Result {
	return gjson.ParseBytes(slicex.First(e.Loaded.Tools, func(t evidence.Tool) bool { return t.Name == tool }).Parameters)
}

func (e *explorer) textParameters(tool string) (all []parameter) {
	e.schemaOf(tool).Get("properties").ForEach(func(name, schema gjson.Result) bool {
		p := parameter{name: name.Str, description: schema.Get("description").Str, isList: schema.Get("type").Str == "array"}
		if p.isList {
			schema = schema.Get("items")
		}
		if schema.Get("type").Str == "string" && !schema.Get("[enum,const].0").Exists() {
			all = append(all, p)
		}
		return true
	})
	return all
}

// set returns a call with the parameter changed.
func (p parameter) set(made scenario.Call, text string) scenario.Call {
	if p.isList {
		return withArgument(made, p.name, []any{scenario.Literal(text)})
	}
	return withArgument(made, p.name, scenario.Literal(text))
}

func withArgument(made scenario.Call, name string, value any) scenario.Call {
	with := map[string]any{}
	maps.Copy(with, made.With)
	with[name], made.With = value, with
	return made
}

func calling(calls ...scenario.Call) []scenario.Step {
	return turn(slicex.Map(calls, func(c scenario.Call) scenario.Reply { return scenario.Reply{Calls: []scenario.Call{c}} })...)
}

// plainCall returns the one call of a plain use of a tool, and how it ended.
func (res *result) plainCall() (made scenario.Call, ended evidence.Call, is bool) {
	if !res.isPlain() || res.subject.Kind != evidence.Tools || len(res.steps[0].Model) != 2 {
		return made, ended, false
	}
	made, ended, _ = res.onlyCall()
	return made, ended, made.Tool != "" && ended.Started()
}

// newCalls returns a use for each call that has not been planned.
func (e *explorer) newCalls(res *result, calls []scenario.Call) (uses []use) {
	for _, c := range calls {
		if e.once("call", c.Tool, jsonx.String(c.With)) {
			uses = append(uses, use{subject: res.subject, round: choiceRound, steps: calling(c)})
		}
	}
	return uses
}

// submatches returns the distinct texts that the groups of a pattern have in some texts.
func submatches(pattern *regexp.Regexp, texts []string) (found []string) {
	const most = 500
	for _, text := range texts {
		for _, match := range pattern.FindAllStringSubmatch(text, most) {
			if value := cmp.Or(match[1:]...); value != "" && len(found) < most {
				found = slicex.AppendNew(found, value)
			}
		}
	}
	return found
}

var (
	listOfChoices = regexp.MustCompile(`(?is)\b(?:(?:available|valid|supported|known|allowed|expected|options|choose|use|try)\b[^:\n.]{0,30}:|one of:?|must be|expected)\s*(.*)`)
	eachChoice    = regexp.MustCompile(`(?:^|[,|\n]|\bor\b)[\s*•-]*(?:or )?["'\x60]?(\w[\w./:@-]*\w)`)
)

// choicesIn returns the values that a refusal lists.
func choicesIn(text string) []string {
	return first(maxValues, submatches(eachChoice, submatches(listOfChoices, []string{text})))
}

// refusalValues tries the values that a refusal lists, for the parameter that it quotes or names.
func refusalValues(e *explorer, res *result) []use {
	made, ended, is := res.plainCall()
	if !is || len(choicesIn(ended.Text)) == 0 || !e.once(made.Tool, "refusal", numbers.ReplaceAllString(ended.Text, "")) || !e.fewer(maxVariants, made.Tool, "refusals") {
		return nil
	}
	var calls []scenario.Call
	for _, p := range e.textParameters(made.Tool) {
		given, _ := made.With[p.name].(string)
		if strings.Contains(strings.ToLower(ended.Text), strings.ToLower(p.name)) && made.With[p.name] != nil || given != "" && strings.Contains(ended.Text, given) {
			calls = append(calls, slicex.Map(choicesIn(ended.Text), func(choice string) scenario.Call { return p.set(made, choice) })...)
		}
	}
	return e.newCalls(res, first(2*maxValues, calls))
}

var (
	address = regexp.MustCompile(`(https://[\w-]+\.[\w./-]*\w)`)
	// exampleAddress leaves out the links, which are in parentheses.
	exampleAddress = regexp.MustCompile(`["'\x60]` + address.String())
)

// namedValues tries the values that the package's pages give a parameter, and those that its code compares it with.
func namedValues(e *explorer, res *result) []use {
	made, ended, is := res.plainCall()
	// A refusal may be for lack of a value. Once a call works, the values show more.
	if !is || !e.onceEver(made.Tool, "named values", fmt.Sprint(ended.IsError)) {
		return nil
	}
	var calls []scenario.Call
	pages := slicex.Filter(e.Docs, func(text string) bool { return strings.Contains(text, made.Tool) })
	for _, p := range slicex.Filter(e.textParameters(made.Tool), func(p parameter) bool { return !p.isCode() }) {
		name := regexp.QuoteMeta(p.name)
		given := regexp.MustCompile(`\b` + name + `["']?\s*[:=]\s*\[?["']([^"'\n<]{1,100})["']`)
		compared := regexp.MustCompile(`\b` + name + `(?:\s*[!=]==?\s*|\??\.(?:startsWith|endsWith|includes)\()["']([^"'\n\\]{2,40})["']`)
		values := slices.Concat(submatches(address, []string{p.description}), e.addressesFor(p), first(2, submatches(given, pages)), submatches(compared, e.Texts), e.cases(name))
		calls = append(calls, slicex.Map(first(maxValues, slicex.Filter(values, isValue)), func(value string) scenario.Call { return p.set(made, value) })...)
	}
	uses := e.newCalls(res, calls)
	if len(uses) > 0 {
		uses[0].next = whileGrowing(uses[1:], 0)
	}
	return first(1, uses)
}

// addressesFor returns those that the package's pages give as examples, for a parameter that takes one.
func (e *explorer) addressesFor(p parameter) []string {
	if !strings.HasPrefix(strings.ToLower(p.name), "url") {
		return nil
	}
	return first(2, submatches(exampleAddress, e.Docs))
}

// isValue tells a value from what typeof gives.
func isValue(word string) bool {
	return !slices.Contains([]string{"string", "number", "object", "boolean", "function", "undefined"}, word)
}

var caseLabel = regexp.MustCompile(`\bcase ["']([\w-]+)["']`)

// cases returns the labels of the switches on a variable whose name matches a pattern.
func (e *explorer) cases(variable string) []string {
	return submatches(caseLabel, submatches(regexp.MustCompile(`(?s)\bswitch \([\w.?]*\b(?:`+variable+`)\b[^\n]*(.*?)(?:\bdefault:|\n[\t ]?\})`), e.Texts))
}

var (
	namesAnID = regexp.MustCompile(`(?i)(id|ref|name|key|slug|handle|job|task|target)s?$`)
	idInText  = regexp.MustCompile(`\b([0-9a-f]{8}[0-9a-f-]*|[a-z]{1,10}[-_][0-9a-z-]*[0-9][0-9a-z-]*)\b`)
)

// realIDs gives a call the id that another call's result has, within one turn, since the id may differ each time.
func realIDs(e *explorer, res *result) (uses []use) {
	made, _, is := res.plainCall()
	if !is {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(made.With)) {
		schema := e.schemaOf(made.Tool).Get("properties." + gjson.Escape(name))
		if !namesAnID.MatchString(name) || schema.Get("[enum,anyOf].0").Exists() {
			continue
		}
		var id any = "${id}"
		if schema.Get("type").Str == "array" {
			id = []any{id}
		}
		giver, found := e.giverOf(name, res)
		if taker := withArgument(made, name, id); found && e.once(made.Tool, "id", jsonx.String(taker.With)) && e.fewer(2*maxValues, made.Tool, "ids") {
			uses = append(uses, use{subject: res.subject, round: choiceRound, steps: calling(giver, taker), label: made.Tool + " with the " + name + " from " + giver.Tool})
		}
	}
	return uses
}

// giverOf returns a call that has worked, made to save the value that its result has for another's parameter.
func (e *explorer) giverOf(name string, taker *result) (giver scenario.Call, found bool) {
	plain := func(key string) string {
		return strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(key, "_", "")), "s")
	}
	isID := strings.HasSuffix(plain(name), "id")
	for _, res := range e.seen {
		made, ended, is := res.plainCall()
		if !is || ended.IsError || res.opened || made.With[name] != nil || res == taker {
			continue
		}
		path := pathTo(gjson.ParseBytes(ended.Details), "details", func(key string) bool { return plain(key) == plain(name) || isID && key == "id" })
		if made.Save = []scenario.Save{{Name: "id", Path: path}}; path != "" {
			return made, true
		}
		if made.Save[0].Path, made.Save[0].Pattern = "text", idInText.String(); !found && (isID || plain(name) == "ref") && idInText.MatchString(ended.Text) {
			giver, found = made, true
		}
	}
	return giver, found
}

var plainKey = regexp.MustCompile(`^\w+$`)

// pathTo returns the path of the first text or number whose key matches, or "".
func pathTo(value gjson.Result, path string, matches func(key string) bool) (found string) {
	value.ForEach(func(key, member gjson.Result) bool {
		switch below := path + "." + key.String(); {
		case !plainKey.MatchString(key.String()):
		case member.Type == gjson.JSON:
			found = pathTo(member, below, matches)
		case (member.Type == gjson.String || member.Type == gjson.Number) && matches(key.Str):
			found = below
		}
		return found == ""
	})
	return found
}
