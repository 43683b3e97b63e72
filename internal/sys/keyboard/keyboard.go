// Package keyboard knows what a terminal sends for each key.
package keyboard

import (
	"cmp"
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
	for prefix, event := range kittyEvents {
		if rest, found := strings.CutPrefix(name, prefix); found && kittySequence(rest, event) != "" {
			return []string{kittySequence(rest, event)}
		}
	}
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

// Before a key's name, these give what a terminal with the Kitty keyboard protocol sends when the key goes down, and when it comes up.
const (
	Kitty   = "kitty+"
	Release = "release+"
)

var kittyEvents = map[string]string{Kitty: "", Release: ":3"}

// kittySequence returns "" for a text that is no key.
func kittySequence(name, event string) string {
	modifiers, base := "", name
	if parts := chord.FindStringSubmatch(name); parts != nil {
		modifiers, base = parts[1], parts[2]
	}
	base = cmp.Or(namedKeys[base], base)
	state := fmt.Sprint(";", maskOf(modifiers), event)
	switch {
	case len(base) == 1 && state == ";1":
		return fmt.Sprintf("\x1b[%du", base[0])
	case len(base) == 1:
		return fmt.Sprintf("\x1b[%d%su", base[0], state)
	case cursorKey.MatchString(base):
		return cursorKey.ReplaceAllString(base, "\x1b[1"+state+"${1}")
	case numericKey.MatchString(base):
		return numericKey.ReplaceAllString(base, "\x1b[${1}"+state+"~")
	}
	return ""
}

func maskOf(modifiers string) int {
	mask := 1
	for name, bit := range map[string]int{"shift": 1, "alt": 2, "ctrl": 4} {
		if strings.Contains(modifiers, name) {
			mask += bit
		}
	}
	return mask
}

func chordSequence(modifiers, base string) string {
	isLetter := len(base) == 1 && base[0] >= 'a' && base[0] <= 'z'
	switch {
	case isLetter && modifiers == "ctrl+":
		return string(rune(base[0] - 'a' + 1))
	case isLetter && modifiers == "shift+":
		return strings.ToUpper(base)
	}
	return kittySequence(modifiers+base, "") // Only that encoding can tell the other chords apart.
}
