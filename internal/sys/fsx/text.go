package fsx

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's content as UTF-8 with no byte order mark, from UTF-8 or
// UTF-16. UTF-16 with no mark is known by the zero byte of its first character.
func Text(data []byte) []byte {
	var unmarked transform.Transformer = transform.Nop
	switch {
	case len(data) < 2:
	case data[0] == 0 && data[1] != 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case data[0] != 0 && data[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	if err != nil {
		return data
	}
	return text
}
