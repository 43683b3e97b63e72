package inspect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
)

// accountForResources compares what the tarball has with what Pi loaded from it.
func (r *run) accountForResources() []report.Finding {
	if !r.loaded.complete {
		return nil
	}
	var findings []report.Finding
	for _, kind := range resourceKinds {
		if !r.layout.invalid[kind] {
			lost := slices.Concat(r.rejected(kind), r.overlooked(kind))
			findings = slices.Concat(findings, lost, r.barrenSources(kind, lost), r.idleFilters(kind))
		}
	}
	return slices.Concat(findings, r.remarks(), r.shadowedCommands())
}

// rejected explains the files that Pi found and then did not load.
func (r *run) rejected(kind string) []report.Finding {
	var findings []report.Finding
	for _, file := range r.loaded.found[kind] {
		said := r.saidOf(file)
		clashed := len(said) > 0 && said[len(said)-1].Type == "collision" && consequences[kind] != ""
		if r.loaded.has(kind, file) || slices.Contains(r.loaded.broken, file) || clashed || !r.meantAs(kind, file) {
			continue
		}
		cause, fix, line := r.whyRejected(kind, file, said)
		finding := report.ResourceDropped.Finding(fmt.Sprintf("Pi drops this %s: %s.", singular(kind), cause), fix).At(file, line)
		if len(said) > 0 {
			finding.Detail = strings.TrimSpace(said[0].Message)
		}
		if e, _ := r.layout.source(kind, file); kind == skills && path.Base(file) != "SKILL.md" && e.path() != file && !strings.HasPrefix(r.pkg.text(file), "---") {
			finding = doubtful(finding) // it may be a note that lies among the skills
		}
		findings = append(findings, finding)
	}
	return findings
}

func (r *run) saidOf(file string) []pi.Diagnostic {
	return slices.DeleteFunc(slices.Clone(r.loaded.diagnostics), func(d pi.Diagnostic) bool { return d.Path != file })
}

// meantAs tells a resource from a file that a folder or a glob swept up with the others.
func (r *run) meantAs(kind, file string) bool {
	if e, _ := r.layout.source(kind, file); e.path() == file {
		return true
	}
	switch kind {
	case skills:
		return path.Base(file) == "SKILL.md" || path.Ext(file) == ".md" && !isDocument(file) && r.skillAround(file) == ""
	case prompts:
		return path.Ext(file) == ".md"
	case themes:
		return path.Ext(file) == ".json" && path.Base(file) != manifestFile && !strings.Contains(path.Base(file), "schema")
	}
	return true
}

// skillAround returns the SKILL.md of another skill whose folder holds the file, or "".
func (r *run) skillAround(file string) string {
	for _, skill := range r.loaded.found[skills] {
		if skill != file && path.Base(skill) == "SKILL.md" && below(path.Dir(skill), file) {
			return skill
		}
	}
	return ""
}

// whyRejected reads the file for itself where it can, because what Pi says differs
// between versions and older ones say nothing. Pi's own words go into the detail.
func (r *run) whyRejected(kind, file string, said []pi.Diagnostic) (cause, fix string, line int) {
	switch {
	case len(said) > 0 && said[0].Type == "collision":
		return fmt.Sprintf("another one is called %q too", said[0].Name), "rename one of them.", 0
	case kind == themes && path.Ext(file) != ".json":
		return "it is not a .json file", "ship the theme as JSON.", 0
	case kind == themes:
		return "it is not valid for these Pi versions", "correct what Pi names, starting from one of its built-in themes.", 0
	case kind == extensions:
		return "its loader gives no reason", "run piverify with --keep, and start Pi in the sandbox to see why.", 0
	case path.Ext(file) != ".md":
		return "it is not a .md file", "rename it, or take it out of pi." + kind + ".", 0
	}
	return whyBadMarkdown(kind, r.pkg.text(file))
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A---.*?\n(.*?\n)?---`)
	// secondColon matches an unquoted value that YAML takes for another key.
	secondColon = regexp.MustCompile(`^[\w-]+:\s+[^"'|>\[{\s#][^#]*:(\s|$)`)
)

func whyBadMarkdown(kind, text string) (cause, fix string, line int) {
	const badYAML, quoteIt = "its front matter is not valid YAML", "put the value in quotes."
	match := frontMatter.FindStringSubmatch(strings.TrimPrefix(text, "\ufeff"))
	if match == nil {
		return "it does not start with front matter between two --- lines", "start the file with ---, a name, a description and --- again.", 1
	}
	lines := strings.Split(match[1], "\n")
	if i := slices.IndexFunc(lines, secondColon.MatchString); i >= 0 {
		return badYAML + ", because a value has a colon and no quotes", quoteIt, i + 2
	}
	var fields struct{ Description any }
	if err := yaml.Unmarshal([]byte(match[1]), &fields); err != nil {
		return badYAML, "correct it; a value with special characters needs quotes.", 1 + yamlLine(err)
	}
	switch description, _ := fields.Description.(string); {
	case kind == skills && strings.TrimSpace(description) == "":
		return "its front matter has no description", "add a description, as text, that tells the model when to use the skill.", 1
	case strings.HasPrefix(text, "\ufeff"):
		return "it starts with a byte order mark, which hides its front matter", "save the file as UTF-8 with no mark.", 1
	}
	return "Pi cannot read its front matter", "simplify the YAML, and put each value in quotes.", 1
}

func yamlLine(err error) int {
	if located, ok := err.(yaml.Error); ok && located.GetToken() != nil { //nolint:errorlint // the library returns it unwrapped
		return located.GetToken().Position.Line
	}
	return 0
}

// remarks passes on the diagnostics that users will see and that no other finding covers.
func (r *run) remarks() []report.Finding {
	var findings []report.Finding
	for _, d := range r.loaded.diagnostics {
		dropped := !r.loaded.has(d.Kind, d.Path) && slices.Contains(r.loaded.found[d.Kind], d.Path) && r.meantAs(d.Kind, d.Path)
		// What Pi says of the manifest is the host-dependency rule.
		if dropped || d.Type == "collision" || d.Kind == extensions && path.Base(d.Path) == manifestFile {
			continue
		}
		fix := "correct what the warning names."
		if d.Kind != extensions && !r.loaded.has(d.Kind, d.Path) {
			fix = fmt.Sprintf(`if this is no %s, move it or add "!%s" to pi.%s.`, singular(d.Kind), d.Path, d.Kind)
		}
		line := 0
		if field, _, _ := strings.Cut(d.Message, " "); field == "name" || field == "description" {
			line = r.pkg.lineOf(d.Path, regexp.MustCompile(`(?m)^`+field+`:`))
		}
		findings = append(findings, report.ResourceWarning.Finding("Pi warns about this file at every start: "+firstLine(d.Message), fix).At(d.Path, line))
	}
	return findings
}

// shadowedCommands finds the commands that have the name of one of Pi's own.
func (r *run) shadowedCommands() []report.Finding {
	var findings []report.Finding
	for _, c := range r.loaded.claims() {
		if c.kind == "commands" && slices.Contains(r.host.Commands, c.name) {
			findings = append(findings, about(c.name, report.ResourceWarning.Finding(
				fmt.Sprintf("Pi has its own /%s. In a terminal it warns of the conflict, and runs its own.", c.name),
				"rename the command.").At(r.declaration(c))))
		}
	}
	return findings
}

// idleFilters finds the exclusions that Pi reads differently from how they look.
func (r *run) idleFilters(kind string) []report.Finding {
	var findings []report.Finding
	seen := map[entry]bool{}
	for _, file := range r.loaded.found[kind] {
		if filter, ok := r.layout.exclusion(kind, file); ok && !seen[filter] {
			seen[filter] = true
			findings = append(findings, doubtful(report.ManifestInvalid.Finding(
				fmt.Sprintf("%q does not exclude %s: Pi still loads it.", filter.text, file),
				filterFix(file)).At(manifestFile, filter.line)))
		}
	}
	return findings
}

func filterFix(file string) string {
	return fmt.Sprintf(`write "!%s". After "!" Pi matches a glob against files, so it takes no "./", and a folder needs "/**".`, file)
}
