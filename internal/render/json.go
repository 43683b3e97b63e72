package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/piverify/piverify/report"
)

// JSON writes any value as the json format writes a report.
func JSON(w io.Writer, v any) error {
	out, err := encodeJSON(v)
	if err == nil {
		_, err = io.WriteString(w, out)
	}
	return err
}

func jsonReport(r *report.Report, _ Options) (string, error) {
	return encodeJSON(r)
}

func encodeJSON(v any) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return "", err
	}
	// JSON is also printed to terminals and CI logs. What is replaced here can
	// only stand inside a string, where the escape has the same value.
	var b strings.Builder
	for _, c := range strings.ReplaceAll(encoded.String(), "##[", `##\u005b`) {
		if c != '\n' && isControl(c) {
			fmt.Fprintf(&b, `\u%04x`, c)
		} else {
			b.WriteRune(c)
		}
	}
	return b.String(), nil
}
