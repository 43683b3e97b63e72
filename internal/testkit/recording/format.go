package recording

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"
)

// unsaved are the fields that differ from one run or machine to the next, and that no rule reads.
var unsaved = []string{"Phases", "DurationMS", "Node", "NPM", "Resolved", "Integrity", "Size", "inputTokens", "outputTokens"}

// lineWidth is the length up to which a list or an object stays on one line.
const lineWidth = 150

// format returns a value as JSON that is short and diffs well.
func format(value any, files scriptFiles) (string, error) {
	data, err := json.Marshal(value, json.OmitZeroStructFields(true), json.Deterministic(true), jsonv1.FormatDurationAsNano(true))
	return layOut(gjson.ParseBytes(data), files), err
}

func layOut(value gjson.Result, files scriptFiles) string {
	if value.Type != gjson.JSON {
		return cmp.Or(files.reference(value.Str), value.Raw)
	}
	var items []string
	for key, item := range value.ForEach {
		if value.IsArray() {
			items = append(items, layOut(item, files))
		} else if !slices.Contains(unsaved, key.Str) {
			items = append(items, key.Raw+": "+layOut(item, files))
		}
	}
	opening, closing := value.Raw[:1], value.Raw[len(value.Raw)-1:]
	if line := strings.Join(items, ", "); len(line) <= lineWidth || value.IsArray() && len(items) == 1 {
		return opening + line + closing
	}
	return opening + strings.ReplaceAll("\n"+strings.Join(items, ",\n"), "\n", "\n ") + "\n" + closing
}
