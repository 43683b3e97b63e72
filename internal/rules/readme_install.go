package rules

import (
	"cmp"
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/readme"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "readme-install", Severity: report.Warning,
			Summary: "The README's `pi install` line for this package does not install it.",
			Explanation: "Pi takes a source for a path unless it starts with `npm:`, `git:` or a URL's scheme, so a bare name and a " +
				"`github:` prefix both fail. A name with its scope left out is somebody else's package. A line counts if it has this " +
				"package's name or its `repository`; lines that install other packages or a local folder are fine. Translations of " +
				"the README are read too.",
			Example: "pi install @acme/pi-demo",
			Fix:     "Write `pi install npm:@acme/pi-demo`, or `pi install git:github.com/acme/pi-demo`.",
		},
		Needs: []evidence.Kind{evidence.OfTarball},
		Check: checkReadmeInstalls,
	})
}

var installFlaws = map[readme.Flaw]string{
	readme.NoNPMPrefix: "Pi takes %q for a path, so this command installs nothing.",
	readme.NoGitPrefix: "Pi takes %q for a path and not for a repository, so this command installs nothing.",
	readme.NoScope:     "%q lacks the package's scope, so this command installs another package or none.",
	readme.WebPage:     "Pi takes %q for a Git repository, and cannot clone it.",
}

func checkReadmeInstalls(p *evidence.Package) (found []Diagnostic) {
	own := readme.Package{Name: p.Manifest.Get("name").Str, Repository: cmp.Or(p.Manifest.Get("repository.url").Str, p.Manifest.Get("repository").Str)}
	for _, file := range p.Files {
		if !readme.Is(file) || own.Name == "" {
			continue
		}
		for _, m := range own.Mistakes(p.Text[file]) {
			d := diagnostic(fmt.Sprintf(installFlaws[m.Flaw], m.Source), "write `pi install "+m.Correct+"`.")
			found = append(found, d.about(m.Source).at(file, m.Line))
		}
	}
	return found
}
