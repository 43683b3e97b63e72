// Package excerpt shortens long texts for a report.
package excerpt

import (
	"fmt"
	"strings"
)

// width is the longest line of an excerpt, in bytes.
const width = 400

// Of shortens output for a report to about the given number of lines,
// taken from its head and its tail, and shortens each long line.
func Of(text string, lines int) string {
	all := strings.Split(strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	if len(all) > lines+1 {
		head, tail := all[:lines/2:lines/2], all[len(all)-(lines-lines/2):]
		all = append(append(head, fmt.Sprintf("… %d lines left out …", len(all)-lines)), tail...)
	}
	for i, line := range all {
		if len(line) > width {
			// The cut falls between words.
			all[i] = line[:strings.LastIndexAny(line[:width], " \t,\"'")+1] + "…"
		}
	}
	return strings.TrimRight(strings.Join(all, "\n"), " \n")
}
