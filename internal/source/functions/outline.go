package functions

import (
	"regexp"
	"slices"
	"strings"
)

// A Part is a declaration at the top of a file or directly in one, such as a function, a method or a call of registerTool.
type Part struct {
	File string
	// Name is "" for a part that declares nothing. Line is its first, and End the one after its last.
	Name      string
	Line, End int
	// Uses are the words in it.
	Uses []string
}

var (
	partStart = regexp.MustCompile(`^(?:\t|  |    )?(?:(?:export |default |async |private |static )*(?:function\*? ?(\w*)|class (\w+)|(\w+)\([^()]*\)(?:: [^=;]+)? \{$)|\w+\.(?:register\w+|on)\()` +
		`|^(?:export )?(?:const|let|var) (\w+)|^(?:\t|  )const (\w+) = (?:async )?\(`)
	identifier = regexp.MustCompile(`[A-Za-z_]\w+`)
)

// Outline divides a file into parts by how its lines begin. It is a guess, for counts that need not be exact.
func Outline(file, code string) []Part {
	parts := []Part{{File: file, Line: 1, End: 1}}
	for i, line := range strings.Split(code, "\n") {
		if match := partStart.FindStringSubmatch(strings.TrimSuffix(line, "\r")); match != nil && !slices.Contains([]string{"if", "for", "while", "switch"}, match[3]) {
			parts = append(parts, Part{File: file, Name: strings.Join(match[1:], ""), Line: i + 1})
		}
		last := &parts[len(parts)-1]
		last.End, last.Uses = i+2, append(last.Uses, identifier.FindAllString(line, -1)...)
	}
	return parts
}
