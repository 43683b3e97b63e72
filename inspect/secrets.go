package inspect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/secrets"
	"github.com/piverify/piverify/report"
)

// packedSecrets reports the first secret in each of the package's own files.
func (in *Inspector) packedSecrets() []report.Finding {
	var findings []report.Finding
	var scanner secrets.Scanner
	for _, file := range in.pkg.Tarball.Files {
		if slices.Contains(strings.Split(file, "/"), "node_modules") {
			continue // a bundled dependency is public already
		}
		content, err := os.Open(filepath.Join(in.pkg.Tarball.Dir, file))
		if err != nil {
			continue // a link to nowhere holds no secret
		}
		secret, found := scanner.Scan(file, content)
		content.Close()
		if !found {
			continue
		}
		finding := report.SecretPacked.Finding(
			file+" is in the tarball and holds "+secret.What+".",
			`leave the file out with "files" in package.json, or take the secret out of it. If it was ever published, revoke it.`,
		).At(file, secret.Line)
		finding.Source = secret.Masked
		if secret.Doubtful {
			finding = doubtful(finding)
		}
		findings = append(findings, finding)
	}
	return findings
}
