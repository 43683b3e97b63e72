package secrets

import (
	"path"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

var (
	envFile     = regexp.MustCompile(`^\.env(\..+)?$|\.env$`)
	envTemplate = regexp.MustCompile(`(?i)example|sample|template|tmpl|tpl|dist|default|schema|\.([cm]?[jt]s|md)$`)
	assignment  = regexp.MustCompile(`^\s*(?:export\s+)?([A-Za-z_][\w.]*)\s*=[ \t]*("[^"]*"|'[^']*'|[^#\s]*)`)
	secretName  = regexp.MustCompile(`(?i)key|token|secret|passw|pwd|credential|auth|private|dsn|cookie|webhook`)
	password    = regexp.MustCompile(`(?i)(password|secret)$`)
	secretValue = regexp.MustCompile(`://[^/@]+:[^/@]+@|^[\w+/=-]{24,}$`)
	unfilled    = regexp.MustCompile(`(?i)^$|^[<$\[{]|^op://|^your|^x+$|x{5}|\.\.\.|^todo$|change[_-]?me|replace[_-]?me|placeholder|[_-]here$`)
	setting     = regexp.MustCompile(`(?i)^(true|false|\d{1,6})$`)
)

func isEnvFile(name string) bool {
	name = path.Base(name)
	return envFile.MatchString(name) && !envTemplate.MatchString(name)
}

// filledVariable returns the first variable that looks like a secret or, as a doubt, the first that has any value.
func filledVariable(content []byte) (first Secret) {
	for i, line := range strings.Split(string(fsx.Text(content)), "\n") {
		match := assignment.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, value := match[1], strings.Trim(match[2], `"'`)
		if unfilled.MatchString(value) || setting.MatchString(value) && !password.MatchString(name) || strings.Trim(value, "=") == "" {
			continue
		}
		isSecret := secretName.MatchString(name) || secretValue.MatchString(value)
		if first.Line == 0 || first.Doubtful && isSecret {
			first = Secret{What: "a value for " + name, Line: i + 1, Masked: name + "=…", Doubtful: !isSecret}
		}
		if isSecret {
			first.Values = append(first.Values, value)
		}
	}
	return first
}
