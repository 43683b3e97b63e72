package npm

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// config is one layer of npm's configuration. The items of a list are joined
// by an empty line, which is how npm itself spells a list in a variable.
type config map[string]string

const listSeparator = "\n\n"

// readNpmrc reads a config file. Like npm, it takes one that cannot be read as empty.
func readNpmrc(path string) config {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return parseNpmrc(string(fsx.Text(data)))
}

// parseNpmrc reads npm's dialect of INI, whose keys hold colons and slashes.
func parseNpmrc(text string) config {
	layer := config{}
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.HasPrefix(line, "[") {
			break // what follows belongs to a section, and npm reads none
		}
		line = strings.TrimSpace(line)
		key, value, assigned := strings.Cut(line, "=")
		if key = unquote(key); key == "" || line[0] == ';' || line[0] == '#' {
			continue
		}
		if value = expand(unquote(value)); !assigned {
			value = "true"
		}
		key, isList := strings.CutSuffix(expand(key), "[]")
		if isList && layer[key] != "" {
			value = layer[key] + listSeparator + value
		}
		layer[key] = value
	}
	return layer
}

// unquote removes the quotes around text, or else the comment after it.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		var decoded string
		if json.Unmarshal([]byte(text), &decoded) == nil {
			return decoded
		}
		return text[1:last]
	}
	var plain strings.Builder
	for i := 0; i < len(text) && text[i] != ';' && text[i] != '#'; i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`\;#`, text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return strings.TrimSpace(plain.String())
}

var variable = regexp.MustCompile(`(\\*)\$\{([^${}?]+)(\??)\}`)

// expand replaces ${NAME} and ${NAME?}. When NAME is unset the first stays and the second is empty.
func expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		parts := variable.FindStringSubmatch(match)
		escapes, name, optional := parts[1], parts[2], parts[3] != ""
		value, set := os.LookupEnv(name)
		if len(escapes)%2 == 1 || !set && !optional {
			value = match[len(escapes):]
		}
		return escapes[:len(escapes)/2] + value
	})
}

// environmentConfig reads the npm_config_* variables, in any letter case.
func environmentConfig(env []string) config {
	const prefix = "npm_config_"
	layer := config{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
			continue
		}
		key := name[len(prefix):]
		if !strings.HasPrefix(key, "//") {
			key = strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-"))
		}
		layer[key] = expand(strings.TrimSpace(value))
	}
	return layer
}

// quote spells a value so that npm reads it back unchanged.
func quote(value string) string {
	value = variable.ReplaceAllStringFunc(value, func(match string) string {
		escapes := len(match) - len(strings.TrimLeft(match, `\`))
		return strings.Repeat(`\`, escapes+1) + match
	})
	quoted, _ := json.Marshal(value) // a string always encodes
	return string(quoted)
}
