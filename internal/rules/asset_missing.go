package rules

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "asset-missing", Severity: report.Error,
			Summary: "A file that code or a skill refers to is not in the tarball.",
			Explanation: "Paths are followed from `import.meta` and `__dirname`, and from the text of each loaded skill. A file that the " +
				"code tests for or creates is not a fault. A folder that it tests for, or a file that it reads only inside `try`, " +
				"is a warning. Without a checkout, only a file that is certainly read, is in the wrong letter case, or is " +
				"TypeScript that ships only compiled is reported.",
			Example: `readFileSync(new URL("./template.txt", import.meta.url));`,
			Fix:     "Add the file to `files` in package.json.",
		},
		Needs:    []evidence.Kind{evidence.OfCheckout, evidence.OfLoad},
		CheckRun: func(r run) []Diagnostic { return append(checkAssets(r), checkSkillFiles(r)...) },
	})
}

// checkoutOnly matches what belongs to a checkout, and that code only ever looks for.
var checkoutOnly = regexp.MustCompile(`(^|/)(\.[^./][^/]*|node_modules)(/|$)`)

// checkAssets finds the files that code names relative to itself, and that users will lack.
func checkAssets(r run) (found []Diagnostic) {
	seen := map[string]bool{}
	for _, asset := range r.Imports.Assets {
		name := asset.Path
		if seen[name] || isInstalled(r, name) {
			continue
		}
		seen[name] = true
		use := useOf(r, name)
		cause, fix := whyAbsent(r.Package, name)
		if !evidence.Inside(name) {
			cause, fix = "is outside the package", "move it into the package."
		}
		d := diagnostic(fmt.Sprintf("The code refers to %s, which %s.", name, cause), fix).about(name).at(use.File, use.Line)
		d.Effect = fileAbsent(name)
		caused := effectsOf(r, func(f fault) bool { return failedToOpen(f, name) })
		needed := use.Read && !use.Guarded
		meant := r.Checkout.Has(name) || r.Outside.Has(name) || spelling(r.Package, name) != "" || namesOnlyTheSource(r, name)
		leftOut := meant && !checkoutOnly.MatchString(name) && (evidence.Inside(name) || use.Read)
		switch {
		case len(caused) > 0:
		case use.Made || isJudgedElsewhere(r, name) || !needed && !leftOut:
			continue
		// A file that is tested for is often the author's own settings. A whole folder seldom is.
		case use.Optional && (!leftOut || len(r.Checkout.Glob(name+"/*")) == 0):
			continue
		case use.Optional || use.Guarded:
			d = d.asWarning()
		}
		found = append(found, d.causing(caused))
	}
	return found
}

// namesOnlyTheSource reports whether a file ships compiled, and the code has no path to that form. A compiler leaves strings as they are.
func namesOnlyTheSource(r run, name string) bool {
	compiled := compiledForm(r.Package, name)
	return compiled != "" && !slices.ContainsFunc(r.Imports.Assets, func(asset imports.Asset) bool { return asset.Path == compiled })
}

// isInstalled reports whether users will have a path of the package.
func isInstalled(r run, name string) bool { return r.ShipsAny(name) || r.Added.Has(name) }

func failedToOpen(f fault, name string) bool {
	text, end := f.text(), strings.TrimLeft(name, "./")+"'"
	return (f.Code == "ENOENT" || f.Code == evidence.CodeNoModule) &&
		(strings.Contains(text, "/"+end) || strings.Contains(text, "'"+name+"'"))
}

// useOf sums up what all files do with a path. What holds for an absent folder holds for its content.
func useOf(r run, name string) imports.Asset {
	sum := imports.Asset{Guarded: true}
	for _, asset := range r.Imports.Assets {
		if asset.Path == name {
			if sum.File == "" || sum.Line == 0 {
				sum.Site = asset.Site
			}
			sum.Read, sum.Guarded = sum.Read || asset.Read, sum.Guarded && asset.Guarded
		}
		if asset.Path == name || evidence.Below(asset.Path, name) && !isInstalled(r, asset.Path) {
			sum.Optional, sum.Made = sum.Optional || asset.Optional, sum.Made || asset.Made
		}
	}
	return sum
}

// isJudgedElsewhere reports whether a path is only a step towards others, or a module.
func isJudgedElsewhere(r run, name string) bool {
	return slices.ContainsFunc(r.Imports.Assets, func(asset imports.Asset) bool { return evidence.Below(name, asset.Path) }) ||
		slices.ContainsFunc(r.Imports.Faults, func(bad imports.Fault) bool { return bad.Target == name || evidence.Below(name, bad.Target) }) ||
		r.Imports.Files[stem(name)+".ts"] && !useOf(r, name).Read
}

var (
	// pathLike finds relative paths in a skill's text, after any placeholder for the skill's own folder.
	pathLike = regexp.MustCompile(`(\]\(<?|[}>]/|\$[A-Z_]+/)?((?:\.\.?/)*[\w@][\w@./-]*)`)
	// skillFolders are where the Agent Skills format puts a skill's own files.
	skillFolders = regexp.MustCompile(`^(\.\.?|scripts|references|assets)/`)
)

// checkSkillFiles finds the files that a skill tells the model to use, and that were left in the checkout.
func checkSkillFiles(r run) (found []Diagnostic) {
	if r.Loaded == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, skill := range r.Loaded.Of(evidence.Skills) {
		for queue := []string{skill.File}; len(queue) > 0; queue = queue[1:] {
			for name, line := range references(r.Package, queue[0], path.Dir(skill.File)) {
				switch {
				case seen[name]:
				case !isInstalled(r, name):
					cause, fix := whyAbsent(r.Package, name)
					found = append(found, diagnostic(fmt.Sprintf("The skill %s refers to %s, which %s.", skill.Name, name, cause), fix).about(name).at(queue[0], line))
				case path.Ext(name) == ".md" && evidence.Below(path.Dir(skill.File), name) && !isDocument(name):
					queue = append(queue, name)
				}
				seen[name] = true
			}
		}
	}
	return found
}

// references yields the author's files that a document of a skill names, with their lines.
func references(p *evidence.Package, document, skillFolder string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for i, line := range strings.Split(p.Text[document], "\n") {
			for _, match := range pathLike.FindAllStringSubmatch(line, -1) {
				marked, target := match[1] != "", strings.TrimRight(match[2], ".")
				// Beside package.json, most file names in a text are those of the user's own project.
				if !strings.ContainsAny(target, "./") && !marked || skillFolder == "." && !marked && !skillFolders.MatchString(target) {
					continue
				}
				base := skillFolder
				if strings.HasPrefix(match[1], "]") {
					base = path.Dir(document)
				}
				name := path.Join(base, target)
				authored := p.Checkout.Has(name) && !p.Checkout[name].Folder && !checkoutOnly.MatchString(name) && path.Base(name) != "package-lock.json"
				if (authored || strings.Contains(target, "/") && p.Ships(spelling(p, name))) && !yield(name, i+1) {
					return
				}
			}
		}
	}
}
