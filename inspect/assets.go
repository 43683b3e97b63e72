package inspect

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// installed reports whether users will have a path of the package.
func (r *run) installed(name string) bool {
	return r.pkg.shipsAny(name) || (r.pkg.buildsOnInstall() || below("node_modules", name) || !inside(name)) && fsx.Exists(filepath.Join(r.install.Dir, name))
}

// local matches what belongs to a checkout, and that code only ever looks for.
var local = regexp.MustCompile(`(^|/)(\.[^./][^/]*|node_modules)(/|$)`)

// missingAssets finds the files that code names relative to itself, and that users will lack.
func (r *run) missingAssets() []cause {
	var causes []cause
	seen := map[string]bool{}
	for _, asset := range r.graph.Assets {
		if seen[asset.Path] || r.installed(asset.Path) {
			continue
		}
		seen[asset.Path] = true
		use := r.useOf(asset.Path)
		cause, fix := r.pkg.whyAbsent(asset.Path)
		if !inside(asset.Path) {
			cause, fix = "is outside the package", "move it into the package."
		}
		c := causeOfENOENT(asset.Path, report.AssetMissing.Finding(fmt.Sprintf("The code refers to %s, which %s.", asset.Path, cause), fix).At(use.File, use.Line))
		needed := use.Read && !use.Guarded
		leftOut := (r.pkg.inCheckout(asset.Path) || r.pkg.spelling(asset.Path) != "") && !local.MatchString(asset.Path) && (inside(asset.Path) || use.Read)
		switch {
		case slices.ContainsFunc(r.symptoms, c.explains):
		case use.Made || r.coveredByOthers(asset.Path) || !needed && !leftOut:
			continue
		// A file that is tested for is often the author's own settings. A whole folder seldom is.
		case use.Optional && (!leftOut || len(matchesIn(r.pkg.Checkout, entry{text: asset.Path + "/*"})) == 0):
			continue
		case use.Optional || use.Guarded:
			c.Finding = doubtful(c.Finding)
		}
		causes = append(causes, c)
	}
	return causes
}

func causeOfENOENT(name string, finding report.Finding) cause {
	return cause{Finding: about(name, finding), explains: func(symptom report.Finding) bool {
		text := evidence(symptom)
		return (strings.Contains(text, "ENOENT") || importError.MatchString(text)) && strings.Contains(text, "/"+strings.TrimLeft(name, "./")+"'")
	}}
}

// useOf sums up what all files do with a path. What holds for an absent folder holds for its content.
func (r *run) useOf(name string) imports.Asset {
	sum := imports.Asset{Guarded: true}
	for _, asset := range r.graph.Assets {
		if asset.Path == name {
			if sum.File == "" || sum.Line == 0 {
				sum.Site = asset.Site
			}
			sum.Read, sum.Guarded = sum.Read || asset.Read, sum.Guarded && asset.Guarded
		}
		if asset.Path == name || below(asset.Path, name) && !r.installed(asset.Path) {
			sum.Optional, sum.Made = sum.Optional || asset.Optional, sum.Made || asset.Made
		}
	}
	return sum
}

// coveredByOthers reports whether a path is only a step towards others, or a module, which are judged for themselves.
func (r *run) coveredByOthers(name string) bool {
	return slices.ContainsFunc(r.graph.Assets, func(asset imports.Asset) bool { return below(name, asset.Path) }) ||
		slices.ContainsFunc(r.graph.Faults, func(fault imports.Fault) bool { return fault.Target == name || below(name, fault.Target) }) ||
		r.graph.Files[stem(name)+".ts"] && !r.useOf(name).Read
}

var (
	// pathLike finds relative paths in a skill's text, after any placeholder for the skill's own folder.
	pathLike = regexp.MustCompile(`(\]\(<?|[}>]/|\$[A-Z_]+/)?((?:\.\.?/)*[\w@][\w@./-]*)`)
	// skillFolders are where the Agent Skills format puts a skill's own files.
	skillFolders = regexp.MustCompile(`^(\.\.?|scripts|references|assets)/`)
)

// unpackedSkillFiles finds the files that a skill tells the model to use, and that were left in the checkout.
func (r *run) unpackedSkillFiles() []report.Finding {
	var findings []report.Finding
	seen := map[string]bool{}
	for _, skill := range r.loaded.resources[skills] {
		for queue := []string{skill.Path}; len(queue) > 0; queue = queue[1:] {
			for name, line := range r.references(queue[0], path.Dir(skill.Path)) {
				switch {
				case seen[name]:
				case r.installed(name) && path.Ext(name) == ".md" && below(path.Dir(skill.Path), name) && !isDocument(name):
					queue = append(queue, name)
				case !r.installed(name):
					cause, fix := r.pkg.whyAbsent(name)
					message := fmt.Sprintf("The skill %s refers to %s, which %s.", skill.Name, name, cause)
					findings = append(findings, about(name, report.AssetMissing.Finding(message, fix).At(queue[0], line)))
				}
				seen[name] = true
			}
		}
	}
	return findings
}

// references yields the author's files that a document of a skill names, with their lines.
func (r *run) references(document, skillFolder string) func(yield func(string, int) bool) {
	return func(yield func(string, int) bool) {
		for i, line := range strings.Split(r.pkg.text(document), "\n") {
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
				if name := path.Join(base, target); (r.isCheckoutFile(name) || strings.Contains(target, "/") && r.pkg.ships(r.pkg.spelling(name))) && !yield(name, i+1) {
					return
				}
			}
		}
	}
}

func (r *run) isCheckoutFile(name string) bool {
	if r.pkg.Checkout == "" || !inside(name) || local.MatchString(name) || path.Base(name) == "package-lock.json" {
		return false
	}
	info, err := os.Stat(filepath.Join(r.pkg.Checkout, name))
	return err == nil && info.Mode().IsRegular()
}
