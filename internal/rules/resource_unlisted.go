package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "resource-unlisted", Severity: report.Warning,
			Summary: "A shipped file looks like a resource, but Pi never looks at it.",
			Explanation: "Once `pi` lists any kind of resource, Pi scans no conventional folder by itself. An `index.ts` also hides the " +
				"rest of its folder. Files that the package's code imports, reads or hands to Pi are not reported.",
			Example: `"pi": {"extensions": ["./index.ts"]}    // and skills/greeting/SKILL.md is shipped`,
			Fix:     "List the folder under `pi`, or leave it out of the tarball. An empty list says that none is meant.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkUnlistedResources,
	})
}

func checkUnlistedResources(r run) (found []Diagnostic) {
	for _, kind := range comparableKinds(r) {
		var unlisted []string
		for _, f := range unseenFiles(r, kind) {
			if f.root == "" && (evidence.Below(kind, f.file) || kind == evidence.Skills && path.Base(f.file) == "SKILL.md") && looksUnused(r, kind, f.file) {
				unlisted = append(unlisted, f.file)
			} else if message, fix := whyMisplaced(r, kind, f); message != "" {
				found = append(found, diagnostic(message, fix).at(f.file, 0))
			}
		}
		// When nothing at all is loaded, that is the finding.
		if len(unlisted) > 0 && !r.Loaded.Empty() {
			found = append(found, unlistedFiles(r, kind, unlisted))
		}
	}
	return found
}

var describedText = regexp.MustCompile(`(?s)\A---.*?\ndescription:.*?\n---`)

// looksUnused reports whether a file outside the manifest's lists is a resource that the package uses in no other way.
func looksUnused(r run, kind, file string) bool {
	var looks bool
	switch kind {
	case evidence.Extensions:
		looks = looksLikeExtension(r.Text[file])
	case evidence.Skills:
		looks = path.Base(file) == "SKILL.md" && skillAround(r, file) == "" && !incidental.MatchString(strings.TrimPrefix(file, "skills/")) ||
			path.Dir(file) == evidence.Skills && describedText.MatchString(r.Text[file])
	case evidence.Themes:
		looks = strings.Contains(r.Text[file], `"colors"`)
	default:
		looks = !r.Loaded.Has(evidence.Skills, file) && skillAround(r, file) == ""
	}
	return looks && !hasLoadedCopy(r, kind, file) && !codeMayRead(r, kind, file)
}

func unlistedFiles(r run, kind string, files []string) Diagnostic {
	reason := fmt.Sprintf("no entry of pi.%s leads there", kind)
	if _, listed := r.Layout.Sources[kind]; !listed {
		reason = fmt.Sprintf(`once "pi" lists any resources, Pi scans no folder by itself, and there is no pi.%s`, kind)
	} else if !r.Layout.Explicit {
		reason = "with no manifest, Pi looks only in " + kind + "/"
	}
	place := files[0]
	if evidence.Below(kind, place) && len(r.Layout.Sources[kind]) == 0 {
		place = kind
	}
	return diagnostic(fmt.Sprintf("Pi never looks at %s: %s.", evidence.List(files), reason),
		fmt.Sprintf(`add "./%s" to pi.%s in package.json, or leave it out of the tarball.`, place, kind)).at(files[0], 0)
}

// whyMisplaced explains a file in a listed folder that looks like a resource and lies too deep. Otherwise the message is "".
func whyMisplaced(r run, kind string, f unseenFile) (message, fix string) {
	namesRoot := func(e evidence.Entry) bool { return e.Path() == "." }
	switch {
	case f.root == "":
	case kind == evidence.Skills && skillAround(r, f.file) == "" && !strings.EqualFold(path.Base(f.file), "SKILL.md") && describedText.MatchString(r.Text[f.file]) &&
		!r.Loaded.Has(evidence.Prompts, f.file) && !slices.ContainsFunc(r.Layout.Sources[kind], namesRoot):
		return "This looks like a skill, but in a subfolder Pi reads only SKILL.md.", "make it the SKILL.md of a folder of its own."
	case kind != evidence.Extensions || !isSkippedExtension(r, f):
	case hidingIndex(r, f.file) != "":
		index := hidingIndex(r, f.file)
		return fmt.Sprintf("This looks like an extension, but %s hides the rest of its folder from Pi, and does not import it.", index),
			fmt.Sprintf(`call it from %s, or add "./%s" to pi.extensions.`, index, f.file)
	case !hasWrongType(f):
		return "This looks like an extension, but from a subfolder Pi takes only index.ts or index.js.", fmt.Sprintf(`rename it, or add "./%s" to pi.extensions.`, f.file)
	}
	return "", ""
}
