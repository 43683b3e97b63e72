package render

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/piverify/piverify/report"
)

func jsonReport(r *report.Report, _ Options) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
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
