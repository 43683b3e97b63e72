package secrets

import (
	"bytes"
	"path"
	"regexp"
)

var (
	credentialFile = regexp.MustCompile(`(?i)^(auth\.json|\.npmrc|\.netrc|\.envrc|\.git-credentials|id_[a-z0-9]+|\.?(credentials?|secrets?|cookies)(\.json|\.ya?ml|\.toml|\.txt)?|.*\.(pem|key|p12))$`)
	// namedValue matches a text that is given to a name such as apiKey. The group is the text.
	namedValue = regexp.MustCompile(`(?i)(?:api_?-?key|token|secret|passw(?:or)?d)["']?\s*[:=]\s*["']([^"'\s$]{8,})["']`)
	// plainName matches what stands for a secret and is none, such as the name of a variable.
	plainName = regexp.MustCompile(`^([A-Z_]+|[a-z_.]+|[\^~]\d.*)$`)
)

// IsCredentialFile reports whether a file of this slash-separated name is there to hold secrets.
func IsCredentialFile(name string) bool {
	return isEnvFile(name) || credentialFile.MatchString(path.Base(name))
}

// Redact returns a file with a placeholder for each credential of a known form, and for each text that is named as one.
func (s *Scanner) Redact(name string, content []byte) []byte {
	secret, _ := s.Scan(name, bytes.NewReader(content))
	for _, match := range namedValue.FindAllSubmatch(content, maxValues) {
		if !plainName.Match(match[1]) {
			secret.Values = append(secret.Values, string(match[1]))
		}
	}
	for _, value := range secret.Values {
		content = bytes.ReplaceAll(content, []byte(value), []byte("redacted"))
	}
	return content
}
