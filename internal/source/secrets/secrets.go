// Package secrets finds credentials in files, in constant memory. What it
// returns describes a secret and never holds one.
package secrets

import (
	"bytes"
	"io"
	"regexp"
)

// A Secret is a credential that was found.
type Secret struct {
	// What names it, as in "a GitHub token".
	What string
	Line int
	// Masked stands in for the text of the line.
	Masked string
	// Doubtful says that it may well be harmless.
	Doubtful bool
}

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
	secret, found := s.scan(name, content)
	secret.Doubtful = secret.Doubtful || testFile.MatchString(name)
	return secret, found
}

func (s *Scanner) scan(name string, content io.Reader) (Secret, bool) {
	if s.buffer == nil {
		s.buffer = make([]byte, chunkSize)
	}
	n, err := io.ReadFull(content, s.buffer)
	if isEnvFile(name) {
		if secret, found := filledVariable(s.buffer[:n]); found {
			return secret, true
		}
	}
	if keyFile.Match(s.buffer[:min(n, overlap)]) {
		return Secret{What: "a private key", Line: 1, Masked: "-----BEGIN …"}, true
	}
	if bytes.IndexByte(s.buffer[:min(n, overlap)], 0) >= 0 {
		return Secret{}, false // not text
	}
	for line := 1; ; {
		chunk := s.buffer[:n]
		if at, f := firstToken(chunk); at >= 0 {
			return Secret{What: f.what, Line: line + bytes.Count(chunk[:at], []byte("\n")), Masked: f.prefix + "…"}, true
		}
		if err != nil {
			return Secret{}, false
		}
		line += bytes.Count(chunk[:n-overlap], []byte("\n"))
		copy(s.buffer, chunk[n-overlap:])
		n, err = io.ReadFull(content, s.buffer[overlap:])
		n += overlap
	}
}

// firstToken returns the offset of the first credential in text, or -1.
func firstToken(text []byte) (int, format) {
	first, found := -1, format{}
	for _, f := range formats {
		if at := f.index(text); at >= 0 && (first < 0 || at < first) {
			first, found = at, f
		}
	}
	return first, found
}

func (f format) index(text []byte) int {
	for from := 0; ; {
		i := bytes.Index(text[from:], []byte(f.prefix))
		if i < 0 {
			return -1
		}
		at := from + i
		from = at + len(f.prefix)
		// Within a longer word, such as encoded data, a prefix is chance.
		if at > 0 && isWordByte(text[at-1]) {
			continue
		}
		match := f.rest.FindSubmatch(text[from:min(len(text), at+overlap)])
		if match != nil && looksRandom(match[1]) {
			return at
		}
	}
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
