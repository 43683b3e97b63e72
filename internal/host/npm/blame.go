package npm

import (
	"fmt"
	"regexp"
	"strings"
)

// A fault is a way in which the machine or the registry makes npm fail.
type fault struct {
	code  *regexp.Regexp // npm's own error code
	text  *regexp.Regexp // or what npm, Git or a script printed on the way
	cause string
	next  string
}

func oneOf(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + alternatives + `)$`)
}

var faults = []fault{
	{
		code:  oneOf(`ENOSPC|EDQUOT`),
		text:  regexp.MustCompile(`(?i)no space left on device|disk quota exceeded`),
		cause: "the disk is full", next: "free some space, for example with `piverify cache clean`, and run again",
	},
	{
		code:  oneOf(`ENOTCACHED`),
		cause: "a dependency is not in npm's cache", next: "run once without --offline",
	},
	{
		code:  oneOf(`E401|E403|E407|ENEEDAUTH|EOTP|EAUTH\w+|ERR_INVALID_AUTH`),
		cause: "the registry refused the login", next: checkLogin,
	},
	{
		code:  oneOf(`\w*TIME_?D?_?OUT|E408`),
		text:  regexp.MustCompile(`(?m)^npm (?:error|ERR!) (?:network timeout at|Response timeout while)`),
		cause: "the registry did not answer in time", next: checkSpeed,
	},
	{
		code:  oneOf(`\w*CERT\w*|UNABLE_TO_VERIFY_LEAF_SIGNATURE|ERR_(?:SSL|TLS)_\w+`),
		cause: "the registry's certificate is not trusted", next: checkTrust,
	},
	{
		code:  oneOf(`ECONN\w+|ENOTFOUND|EAI_\w+|E(?:HOST|NET)(?:UNREACH|DOWN)|EPIPE|EPROTO|EINVALID(?:PROXY|RESPONSE)`),
		cause: "the registry cannot be reached", next: checkNetwork,
	},
	{
		code:  oneOf(`E5\d\d|E429|FETCH_ERROR|EINTEGRITY|HPE_\w+`),
		cause: "the registry is not working", next: checkNetwork,
	},
	{
		// A host that does not exist is the package's fault, and gives other words than these.
		text:  regexp.MustCompile(`getaddrinfo EAI_AGAIN|connect ENETUNREACH|Temporary failure in name resolution`),
		cause: "the network cannot be reached", next: checkNetwork,
	},
	{
		text:  regexp.MustCompile(`(?m)^npm (?:error|ERR!) syscall spawn git`),
		cause: "a dependency needs Git, which is not on PATH", next: "install Git and run again",
	},
	{
		code:  oneOf(`EROFS|EMFILE|ENFILE|ENOMEM|EIO`),
		text:  regexp.MustCompile(`(?m)^npm (?:error|ERR!) (?:path .*[/\\]_cacache|Your cache folder contains root-owned files)`),
		cause: "npm cannot use its files on this machine", next: "check the disk and the folder of npm's cache, then run again",
	},
}

var (
	codeLine  = regexp.MustCompile(`(?m)^npm (?:error|ERR!) code (\S+)`)
	colour    = regexp.MustCompile("\x1b\\[[0-9;]*m")
	errorLine = regexp.MustCompile(`(?m)^npm (?:error|ERR!) (.*(?:https?://|: ).*)`)
)

// Blame returns an error when npm's output shows a fault of the machine or the
// registry, and nil when the package is to blame. npm can exit 0 on a full
// disk, so the output of a success is worth passing too.
func Blame(output string) error {
	output = colour.ReplaceAllString(output, "")
	// Only the first code is npm's own: a failed script's output follows under the same prefix.
	code := firstMatch(codeLine, output)
	for _, f := range faults {
		if f.code != nil && f.code.MatchString(code) || f.text != nil && f.text.MatchString(output) {
			return f.describe(code, firstMatch(errorLine, output))
		}
	}
	return nil
}

func (f fault) describe(code, detail string) error {
	if strings.HasPrefix(detail, "A complete log") {
		detail = ""
	}
	if !strings.Contains(detail, code) {
		detail = strings.TrimSpace(code + " " + detail)
	}
	if detail == "" {
		return fmt.Errorf("%s: %s", f.cause, f.next)
	}
	return fmt.Errorf("%s (npm: %s): %s", f.cause, redact(detail), f.next)
}

func firstMatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}
