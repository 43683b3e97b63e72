// Package keyboard knows what a terminal sends for each key.
package keyboard

import (
	"fmt"
	"regexp"
	"strings"
)

// namedKeys are the sequences that an xterm sends.
var namedKeys = map[string]string{
	"enter": "\r", "return": "\r", "tab": "\t", "shift+tab": "\x1b[Z", "escape": "\x1b", "esc": "\x1b", "space": " ",
	"backspace": "\x7f", "delete": "\x1b[3~", "insert": "\x1b[2~", "shift+enter": "\x1b[13;2u",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"home": "\x1b[H", "end": "\x1b[F", "pageup": "\x1b[5~", "pagedown": "\x1b[6~",
	"f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
	"f7": "\x1b[18~", "f8": "\x1b[19~", "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
}

var (
	chord      = regexp.MustCompile(`^((?:(?:ctrl|alt|shift)\+)+)(.+)$`)
	cursorKey  = regexp.MustCompile(`^\x1b[[O]([A-HP-S])$`)
	numericKey = regexp.MustCompile(`^\x1b\[(\d+)~$`)
)

// Strokes returns what a terminal sends for a key's name or, for any other text, each of its characters.
func Strokes(key string) []string {
	name := strings.ToLower(key)
	if sequence, named := namedKeys[name]; named {
		return []string{sequence}
	}
	if parts := chord.FindStringSubmatch(name); parts != nil {
		if sequence := chordSequence(parts[1], parts[2]); sequence != "" {
			return []string{sequence}
		}
	}
	return strings.Split(key, "")
}

func chordSequence(modifiers, base string) string {
	mask := 1
	for name, bit := range map[string]int{"shift": 1, "alt": 2, "ctrl": 4} {
		if strings.Contains(modifiers, name) {
			mask += bit
		}
	}
	isLetter := len(base) == 1 && base[0] >= 'a' && base[0] <= 'z'
	if sequence, named := namedKeys[base]; named {
		base = sequence
	}
	switch {
	case isLetter && modifiers == "ctrl+":
		return string(rune(base[0] - 'a' + 1))
	case isLetter && modifiers == "shift+":
		return strings.ToUpper(base)
	case len(base) == 1: // a chord that only the newer CSI u encoding can tell from others
		return fmt.Sprintf("\x1b[%d;%du", base[0], mask)
	case cursorKey.MatchString(base):
		return cursorKey.ReplaceAllString(base, fmt.Sprintf("\x1b[1;%d${1}", mask))
	case numericKey.MatchString(base):
		return numericKey.ReplaceAllString(base, fmt.Sprintf("\x1b[${1};%d~", mask))
	}
	return ""
}
