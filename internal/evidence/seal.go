package evidence

import "regexp"

// CausedBySeal reports whether text from a sealed Pi, such as an error's message or a
// program's output, shows a refusal of the kind that the seal makes.
func CausedBySeal(text string) bool { return sealRefusal.MatchString(text) }

var sealRefusal = regexp.MustCompile(
	// Node's codes, and the same errors in the C library's words.
	`\b(?:EACCES|EPERM|ECONNREFUSED|EAI_AGAIN|ENOTFOUND|ERR_ACCESS_DENIED|ERR_PROXY_TUNNEL)\b` +
		`|(?i:permission denied|operation not permitted|connection refused|failure in name resolution` +
		// fetch, the models' SDKs, curl, Git and SQLite, which hide the code.
		`|fetch failed|connection error|when http tunneling|failed to connect|couldn't connect|could not resolve host|tunnel failed` +
		`|unable to open database file|attempt to write a readonly database` +
		// The proxy, and the seal inside Pi's process.
		`|piverify's sandbox refused)`)
