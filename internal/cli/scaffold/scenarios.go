package scaffold

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// scenarios returns one that runs nothing of the package's but its hooks, and
// a commented one for each tool and command, which may do anything.
func (p member) scenarios() []string {
	step := scenario.Step{Action: scenario.When, Input: "Hello"}
	if len(p.offered) > 0 {
		step.Expect = []scenario.Check{{Subject: scenario.Tools, Matcher: match.Matcher{All: slicex.Map(p.offered, toolNamed)}}}
	}
	turn := scenario.Scenario{Name: "takes a turn", Steps: []scenario.Step{step}}
	lines := append([]string{"# Each scenario gets a fresh Pi and a scripted model.", "scenarios:"}, prefixed("  ", turn.Print())...)
	var drafts [][]string
	for _, tool := range p.tools {
		drafts = append(drafts, toolDraft(tool))
	}
	names, _ := p.everywhere(commands)
	for _, name := range names {
		drafts = append(drafts, commandDraft(name))
	}
	if len(drafts) > 0 {
		lines = append(lines, "", "  ## These really run the tool or command. Uncomment those that are safe, and say what to expect.")
	}
	for _, draft := range drafts {
		lines = append(append(lines, ""), prefixed("  # ", draft)...)
	}
	return lines
}

func toolNamed(name string) match.Matcher {
	exactly := match.Matcher{Equals: []byte(jsonx.String(scenario.Literal(name)))}
	return match.Matcher{Fields: []match.Field{{Path: "name", Matcher: exactly}}}
}

func toolDraft(t evidence.Tool) []string {
	// A call with a line for its expectation is printed with one, which the author can fill in.
	call := scenario.Call{Tool: scenario.Literal(t.Name), With: scenario.Arguments([]byte(jsonx.String(toolschema.Minimal(t.Parameters))), scenario.Literal), ExpectLine: 1}
	step := scenario.Step{Action: scenario.When, Input: scenario.Literal("Use " + t.Name), Model: []scenario.Reply{{Calls: []scenario.Call{call}}, {Says: "Done."}}}
	lines := scenario.Scenario{Name: "calls " + t.Name, Steps: []scenario.Step{step}}.Print()
	if summary := comment(t.Description); summary != "" {
		lines[0] += " # " + summary
	}
	lines[len(lines)-2] += " # or text: WORDS"
	return lines
}

func commandDraft(name string) []string {
	step := scenario.Step{Action: scenario.When, Input: scenario.Literal("/" + name)}
	return append(scenario.Scenario{Name: "runs /" + name, Steps: []scenario.Step{step}}.Print(), "      # expect: {notify: WORDS}")
}
