package rules

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "resource-dropped", Severity: report.Error,
			Summary: "Pi did not load a shipped, declared resource.",
			Explanation: "Pi starts and exits 0 without it. The causes are front matter that is not YAML, is never closed or has a " +
				"no-break space in its layout, a file in UTF-16, a skill with no description, a " +
				"`skill.md` in the wrong case, a skill inside a skill, a theme that this Pi finds invalid or whose name is taken, " +
				"and a `.mjs`, `.cjs` or `.tsx` extension in a scanned folder.",
			Example: "---\ndescription: Review: find bugs\n---",
			Fix:     "Correct the file as the finding says, or exclude it with a `!` entry.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkDroppedResources,
	})
}

func checkDroppedResources(r run) (found []Diagnostic) {
	for _, kind := range comparableKinds(r) {
		for _, file := range r.Loaded.Found[kind] {
			if isRejected(r, kind, file) {
				found = append(found, rejected(r, kind, file))
			}
		}
		for _, f := range unseenFiles(r, kind) {
			if cause, fix := whyPassedOver(r, kind, f); cause != "" {
				found = append(found, dropped(kind, f.file, 0, cause, fix))
			}
		}
	}
	return found
}

func dropped(kind, file string, line int, cause, fix string) Diagnostic {
	d := diagnostic(fmt.Sprintf("Pi drops this %s: %s.", singular(kind), cause), fix).at(file, line)
	d.Explains = []Effect{nothingLoaded, resourcesAbsent(kind)}
	return d
}

// isRejected reports whether Pi found a resource and did not load it, for a reason that no other rule gives.
func isRejected(r run, kind, file string) bool {
	clashed := slices.ContainsFunc(r.Loaded.Claims, func(c evidence.Claim) bool { return c.File == file && c.Lost }) && clashOutcomes[kind] != ""
	return !r.Loaded.Has(kind, file) && !slices.Contains(r.Loaded.Broken, file) && !clashed && isMeantAs(r, kind, file)
}

// rejected reads the file for itself where it can, because what Pi says differs
// between versions and older ones say nothing. Pi's own words go into the detail.
func rejected(r run, kind, file string) Diagnostic {
	var said evidence.Remark
	if i := slices.IndexFunc(r.Loaded.Remarks, func(remark evidence.Remark) bool { return remark.File == file }); i >= 0 {
		said = r.Loaded.Remarks[i]
	}
	var cause, fix string
	line := 0
	switch {
	case said.Collision != "":
		cause, fix = fmt.Sprintf("another one is called %q too", said.Collision), "rename one of them."
	case kind == evidence.Themes && path.Ext(file) != ".json":
		cause, fix = "it is not a .json file", "ship the theme as JSON."
	case kind == evidence.Themes:
		cause, fix = "it is not valid for these Pi versions", "correct what Pi names, starting from one of its built-in themes."
	case kind == evidence.Extensions:
		cause, fix = "its loader gives no reason", "run piverify with --keep, and start Pi in the sandbox to see why."
	case path.Ext(file) != ".md":
		cause, fix = "it is not a .md file", "rename it, or take it out of pi."+kind+"."
	default:
		cause, fix, line = whyBadMarkdown(kind, r.Text[file], r.Encodings[file])
	}
	d := dropped(kind, file, line, cause, fix)
	d.Detail = strings.TrimSpace(said.Message)
	if e, _ := r.Layout.Source(kind, file); kind == evidence.Skills && path.Base(file) != "SKILL.md" && e.Path() != file && !strings.HasPrefix(r.Text[file], "---") {
		d.Explains = nil // It may be a note that lies among the skills.
		return d.asWarning()
	}
	return d
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A---.*?\n(.*?\n)?---`)
	// secondColon matches an unquoted value that YAML takes for another key.
	secondColon = regexp.MustCompile(`^[\w-]+:\s+[^"'|>\[{\s#][^#]*:(\s|$)`)
	// noBreakSpace matches one where YAML needs a plain space: in an indentation, or around a key's colon. Inside a value it is harmless.
	noBreakSpace = regexp.MustCompile(`^ *([\w-]+:?|-)?[\x{a0}\x{202f}]`)
	// bodyText matches a paragraph, which ends up in unclosed front matter when the body has a --- line of its own.
	bodyText = regexp.MustCompile(`\n\r?\n[^\s#:-][^\n:]* [^\n]*\n`)
)

func whyBadMarkdown(kind, text string, encoding evidence.Encoding) (cause, fix string, line int) {
	const badYAML = "its front matter is not valid YAML"
	match := frontMatter.FindStringSubmatch(text)
	switch {
	case encoding == evidence.UTF16:
		return "it is saved as UTF-16, and Pi reads only UTF-8", "save the file as UTF-8.", 1
	case match == nil && !strings.HasPrefix(text, "---"):
		return "it does not start with front matter between two --- lines", "start the file with ---, a name, a description and --- again.", 1
	case match == nil || bodyText.MatchString(match[1]):
		return "its front matter is never closed", "add a line with only --- after the last field.", 1
	}
	lines := strings.Split(match[1], "\n")
	if i := slices.IndexFunc(lines, noBreakSpace.MatchString); i >= 0 {
		return "its front matter has a no-break space, which looks like a space and is none to YAML", "replace it with a plain space.", i + 2
	}
	if i := slices.IndexFunc(lines, secondColon.MatchString); i >= 0 {
		return badYAML + ", because a value has a colon and no quotes", "put the value in quotes.", i + 2
	}
	var fields struct{ Description any }
	if err := yaml.Unmarshal([]byte(match[1]), &fields); err != nil {
		return badYAML, "correct it; a value with special characters needs quotes.", 1 + yamlLine(err)
	}
	switch description, _ := fields.Description.(string); {
	case kind == evidence.Skills && strings.TrimSpace(description) == "":
		return "its front matter has no description", "add a description, as text, that tells the model when to use the skill.", 1
	case encoding == evidence.MarkedUTF8:
		return "it starts with a byte order mark, which hides its front matter", "save the file as UTF-8 with no mark.", 1
	}
	return "Pi cannot read its front matter", "simplify the YAML, and put each value in quotes.", 1
}

func yamlLine(err error) int {
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return located.GetToken().Position.Line
	}
	return 0
}

// samples matches the folders in which a skill keeps material, such as a template for other skills.
var samples = regexp.MustCompile(`(^|/)(templates?|assets|references?|resources|scripts)/`)

// whyPassedOver explains a file that lies where Pi looks, and is surely meant as a resource. Otherwise the cause is "".
func whyPassedOver(r run, kind string, f unseenFile) (cause, fix string) {
	name, outer := path.Base(f.file), skillAround(r, f.file)
	switch {
	case f.root == "":
	case kind == evidence.Extensions && isSkippedExtension(r, f) && hidingIndex(r, f.file) == "" && hasWrongType(f):
		return "from a folder it takes only .ts and .js files, not " + path.Ext(name), fmt.Sprintf(`rename it, or add "./%s" to pi.extensions.`, f.file)
	case kind != evidence.Skills:
	case outer != "" && name == "SKILL.md" && !samples.MatchString(strings.TrimPrefix(f.file, path.Dir(outer))):
		return fmt.Sprintf("it lies inside the skill %s, and Pi looks no deeper than the first SKILL.md", outer),
			fmt.Sprintf(`move it beside that skill, or add "./%s" to pi.skills.`, path.Dir(f.file))
	case outer == "" && name != "SKILL.md" && strings.EqualFold(name, "SKILL.md"):
		return "in a subfolder it reads only a file called SKILL.md, in exactly those letters", "rename it to SKILL.md."
	}
	return "", ""
}
