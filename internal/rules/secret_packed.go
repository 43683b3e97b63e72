package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "secret-packed", Severity: report.Error,
			Summary: "A private key, a token or a filled .env is in the tarball.",
			Explanation: "Whatever is published is public for good. The package's text files are scanned for private keys and for tokens " +
				"of well-known forms; the value is never printed. Placeholders and `.env.example` are fine. A secret in a test, " +
				"or a `.env` with only plain settings, is a warning.",
			Example: `SERVICE_TOKEN=…    # in .env, with no "files" in package.json`,
			Fix:     "List what ships in `files`. Revoke a secret that was ever published.",
		},
		Needs: []evidence.Kind{evidence.OfTarball},
		Check: checkSecrets, CheckSet: checkSecretsOfShippedSiblings,
	})
}

func checkSecrets(p *evidence.Package) (found []Diagnostic) {
	for _, secret := range p.Secrets {
		d := diagnostic(secret.File+" is in the tarball and holds "+secret.What+".",
			`leave the file out with "files" in package.json, or take the secret out of it. If it was ever published, revoke it.`)
		if d.Source = secret.Masked; secret.Doubtful {
			d = d.asWarning()
		}
		found = append(found, d.at(secret.File, secret.Line))
	}
	return found
}

// checkSecretsOfShippedSiblings keeps a secret from leaving in a tarball that the gate writes and nothing has verified.
func checkSecretsOfShippedSiblings(set *evidence.Set) (found []Diagnostic) {
	for _, p := range set.Shipped {
		for _, d := range checkSecrets(p) {
			d.Message, d.File, d.Source = "In the sibling "+p.Name+": "+d.Message, p.Dir+"/"+d.File, ""
			d.Packages, d.Targets = []string{p.Name}, []string{p.Target}
			found = append(found, d)
		}
	}
	return found
}
