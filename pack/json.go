package pack

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/report"
)

const (
	jsonSpace = " \t\r\n"
	// shadowDepth is as deep as anything reads a manifest. It keeps the walk linear.
	shadowDepth = 8
)

// syntaxFault says where and why npm would not read data as a package.json.
func syntaxFault(data []byte) (report.Finding, bool) {
	fault := func(line int, message, fix string) (report.Finding, bool) {
		return report.ManifestInvalid.Finding(message, fix).At(manifestFile, line), true
	}
	if bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0 {
		return fault(1, "package.json is saved as UTF-16 or UTF-32, which npm cannot read.", "save it as UTF-8.")
	}
	if len(bytes.Trim(data, jsonSpace)) == 0 {
		return fault(1, "package.json is empty.", "write an object with at least a name and a version.")
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax) {
		offset, cause, fix := explain(data, syntax)
		return fault(jsonx.LineAt(data, offset), "package.json is not valid JSON: "+cause+".", fix)
	}
	if !jsonx.Document(data).IsObject() {
		return fault(1, "package.json does not hold a JSON object.", "put its fields between { and }.")
	}
	return report.Finding{}, false
}

// explain points at the place to edit, which for a comma is before the place where parsing stopped.
func explain(data []byte, syntax *json.SyntaxError) (offset int, cause, fix string) {
	offset = max(int(syntax.Offset)-1, 0)
	before := bytes.TrimRight(data[:offset], jsonSpace)
	var previous byte
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	switch at := data[offset]; {
	case previous == ',' && (at == '}' || at == ']'):
		return len(before) - 1, "a comma follows the last item", "remove that comma."
	case at == '"' && len(before) < offset && bytes.IndexByte([]byte(`}]el0123456789`), previous) >= 0,
		at == '"' && previous == '"' && jsonx.LineAt(data, len(before)) < jsonx.LineAt(data, offset):
		return len(before) - 1, "a comma is missing after an item", "add a comma at the end of this item."
	case at == '/':
		return offset, "it has a comment", "remove the comment: JSON has none."
	case bytes.HasPrefix(data[offset:], []byte("<<<<<<<")):
		return offset, "it has a merge conflict", "resolve the conflict."
	case at >= 0x80:
		return offset, "it has a typographic quote or another special character outside a string", `retype it with plain spaces and straight quotes (").`
	}
	return offset, syntax.Error(), "correct the syntax here; keys and strings take double quotes."
}

// withoutShadowedKeys blanks each member whose key comes again in its object.
// JavaScript keeps the last and gjson the first, so only one may remain.
func withoutShadowedKeys(data []byte) []byte {
	clean := bytes.Clone(data)
	blankShadowed(clean, jsonx.Document(data), shadowDepth)
	return clean
}

func blankShadowed(data []byte, node gjson.Result, depth int) {
	if node.Type != gjson.JSON || depth == 0 {
		return
	}
	var starts []int
	place := map[string]int{}
	node.ForEach(func(key, value gjson.Result) bool {
		blankShadowed(data, value, depth-1)
		if key.Type != gjson.String {
			return true
		}
		starts = append(starts, key.Index)
		if i, repeated := place[key.Str]; repeated {
			blank(data[starts[i]:starts[i+1]])
		}
		place[key.Str] = len(starts) - 1
		return true
	})
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
