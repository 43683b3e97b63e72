package scaffold

import (
	"fmt"

	"github.com/piverify/piverify/internal/config/yamltext"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/toolschema"
)

// scenarios returns one that runs nothing of the package's but its hooks, and
// a commented one for each tool and command, which may do anything.
func (p member) scenarios() []string {
	lines := []string{
		"# Each scenario gets a fresh Pi and a scripted model.",
		"scenarios:",
		"  - name: takes a turn",
		"    steps:",
		"      - when: Hello",
	}
	if len(p.offered) > 0 {
		lines = append(lines, "        expect:", "          tools: # offered to the model")
		for _, name := range p.offered {
			lines = append(lines, fmt.Sprintf("            - name: {equals: %s}", yamltext.Value(name, yamltext.Literal)))
		}
	}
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

func toolDraft(t evidence.Tool) []string {
	name := "- name: " + yamltext.Scalar("calls "+t.Name)
	if summary := comment(t.Description); summary != "" {
		name += " # " + summary
	}
	return []string{
		name,
		"  steps:",
		"    - when: " + yamltext.Value("Use "+t.Name, yamltext.Literal),
		"      model:",
		"        - calls: " + yamltext.Value(t.Name, yamltext.Literal),
		"          with: " + yamltext.Value(toolschema.Minimal(t.Parameters), yamltext.Literal),
		"          expect: {error: false} # or text: WORDS",
		"        - says: Done.",
	}
}

func commandDraft(name string) []string {
	return []string{
		"- name: " + yamltext.Scalar("runs /"+name),
		"  steps:",
		"    - when: " + yamltext.Value("/"+name, yamltext.Literal),
		"      # expect: {notify: WORDS}",
	}
}
