package jsonx

import (
	"bytes"
	"strconv"

	"github.com/tidwall/gjson"
)

// Line returns the line of the value at a path of keys and list indexes, or of the last part that exists, or 0.
func Line(data []byte, path ...string) int {
	line := 0
	node := Document(data)
	for _, part := range path {
		next, offset := child(node, part)
		if !next.Exists() {
			break
		}
		node, line = next, LineAt(data, offset)
	}
	return line
}

func child(parent gjson.Result, name string) (found gjson.Result, offset int) {
	if parent.Type != gjson.JSON {
		return found, 0
	}
	list := parent.IsArray()
	parent.ForEach(func(key, value gjson.Result) bool {
		switch {
		case list && strconv.Itoa(int(key.Num)) == name:
			found, offset = value, value.Index
		case !list && key.Str == name:
			found, offset = value, key.Index
		}
		return !found.Exists()
	})
	return found, offset
}

// LineAt returns the line, from 1, that an offset lies in.
func LineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}

// Document parses JSON so that every value's Index is its offset in data.
func Document(data []byte) gjson.Result {
	trimmed := bytes.TrimLeft(data, " \t\r\n")
	root := gjson.ParseBytes(trimmed)
	root.Index = len(data) - len(trimmed)
	return root
}
