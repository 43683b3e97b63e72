// Package secrets finds credentials in files, in constant memory.
package secrets

import (
	"bytes"
	"io"
	"regexp"
	"slices"
)

// A Secret is the first credential in a file.
type Secret struct {
	// What names it, as in "a GitHub token".
	What string
	Line int
	// Masked stands in for the text of the line.
	Masked string
	// Doubtful says that it may well be harmless.
	Doubtful bool
	// Values are all the credentials in the file, to be hidden wherever it is quoted.
	Values []string
}

// maxValues bounds Values, for a file that is a list of keys.
const maxValues = 500

// A format is a kind of credential. Looking for its prefix first keeps the scan fast.
type format struct {
	what, prefix string
	rest         *regexp.Regexp
}

func newFormat(what, prefix, rest string) format {
	return format{what, prefix, regexp.MustCompile(`^(?:` + rest + `)`)}
}

// Each pattern's group is the random part.
var formats = []format{
	newFormat("a private key", "-----BEGIN ", `[A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|["'+,]|[\w-]+: [^\n]*\n)*([A-Za-z0-9+/]{40,})`),
	newFormat("a GitHub token", "gh", `[pousr]_([A-Za-z0-9]{36,})`),
	newFormat("a GitHub token", "github_pat_", `(\w{60,})`),
	newFormat("a GitLab token", "glpat-", `([\w-]{20,})`),
	newFormat("an npm token", "npm_", `([A-Za-z0-9]{36})\b`),
	newFormat("a registry token", "_authToken", `\s*=\s*"?([A-Za-z0-9_+/=-]{20,})"?\s*(?:\n|$)`),
	newFormat("an Anthropic key", "sk-ant-", `[a-z]+\d\d-([\w-]{32,})`),
	newFormat("an OpenAI or OpenRouter key", "sk-", `(?:proj|svcacct|admin|or-v1)-([\w-]{40,})`),
	newFormat("an OpenAI key", "sk-", `([A-Za-z0-9]{48})\b`),
	newFormat("an AWS access key", "AKIA", `([A-Z0-9]{16})\b`),
	newFormat("a Slack token", "xox", `[abps]-\d+-([\w-]{20,})`),
	newFormat("a Stripe key", "sk_live_", `([A-Za-z0-9]{24,})`),
	newFormat("a Hugging Face token", "hf_", `([A-Za-z]{34})\b`),
}

// keyFile matches a file that is nothing but a key, of whatever length.
var keyFile = regexp.MustCompile(`\A-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\r?\n\w`)

const (
	chunkSize = 256 << 10
	// overlap is more than any pattern needs, so that none is lost between chunks.
	overlap = 1 << 10
)

// A Scanner reuses its buffer from file to file. The zero value is ready.
type Scanner struct {
	buffer []byte
}

var testFile = regexp.MustCompile(`(?i)(^|/)(_*(tests?|specs?|fixtures?|mocks?|testdata)_*)/|[._-](test|spec)(\.\w+)?$`)

// Scan returns the first secret in the file of this slash-separated name.
func (s *Scanner) Scan(name string, content io.Reader) (Secret, bool) {
	secret := s.scan(name, content)
	secret.Doubtful = secret.Doubtful || testFile.MatchString(name)
	return secret, secret.Line > 0
}

func (s *Scanner) scan(name string, content io.Reader) Secret {
	if s.buffer == nil {
		s.buffer = make([]byte, chunkSize)
	}
	var first Secret
	n, err := io.ReadFull(content, s.buffer)
	if isEnvFile(name) {
		first = filledVariable(s.buffer[:n])
	}
	if first.Line == 0 && keyFile.Match(s.buffer[:min(n, overlap)]) {
		first = Secret{What: "a private key", Line: 1, Masked: "-----BEGIN …"}
	}
	if bytes.IndexByte(s.buffer[:min(n, overlap)], 0) >= 0 {
		return first // It is not text.
	}
	for line := 1; ; {
		chunk := s.buffer[:n]
		for _, t := range tokens(chunk) {
			if first.Line == 0 {
				first = Secret{What: t.what, Line: line + bytes.Count(chunk[:t.at], []byte("\n")), Masked: t.prefix + "…"}
			}
			first.Values = append(first.Values, t.values...)
		}
		if err != nil || len(first.Values) >= maxValues {
			return first
		}
		line += bytes.Count(chunk[:n-overlap], []byte("\n"))
		copy(s.buffer, chunk[n-overlap:])
		n, err = io.ReadFull(content, s.buffer[overlap:])
		n += overlap
	}
}

// A token is a credential at an offset.
type token struct {
	format
	at     int
	values []string
}

// tokens returns the credentials in text, in order.
func tokens(text []byte) []token {
	var found []token
	for _, f := range formats {
		found = append(found, f.find(text)...)
	}
	slices.SortStableFunc(found, func(a, b token) int { return a.at - b.at })
	return found
}

func (f format) find(text []byte) (found []token) {
	for from := 0; len(found) < maxValues; {
		i := bytes.Index(text[from:], []byte(f.prefix))
		if i < 0 {
			break
		}
		at := from + i
		from = at + len(f.prefix)
		// Within a longer word, such as encoded data, a prefix is chance.
		if at > 0 && isWordByte(text[at-1]) {
			continue
		}
		if match := f.rest.FindSubmatch(text[from:min(len(text), at+overlap)]); match != nil && looksRandom(match[1]) {
			found = append(found, token{f, at, append(keyLines(text[at:]), string(match[1]))})
		}
	}
	return found
}

var (
	keyBlock = regexp.MustCompile(`(?s)\A-----BEGIN .*?(-----END|\z)`)
	keyLine  = regexp.MustCompile(`(?:\\n)?([A-Za-z0-9+/]{20,})`)
)

// keyLines returns the lines of the private key at the start of text, if there is one. Each may be quoted alone.
func keyLines(text []byte) (lines []string) {
	const longestKey = 16 << 10
	for _, match := range keyLine.FindAllSubmatch(keyBlock.Find(text[:min(len(text), longestKey)]), -1) {
		lines = append(lines, string(match[1]))
	}
	return lines
}

func isWordByte(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b == '+'
}

var standIn = regexp.MustCompile(`(?i)x{5}|0{8}|example|placeholder|your[_-]?(api|key|token)|redacted|changeme`)

func looksRandom(value []byte) bool {
	distinct := map[byte]bool{}
	for _, b := range value {
		distinct[b] = true
	}
	return len(distinct) >= 8 && !standIn.Match(value)
}
