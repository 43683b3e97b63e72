package yamlread

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/internal/sys/yamltree"
)

// Text reads any scalar as it is written.
func (d *Decoder) Text(n *node) string {
	if n == nil {
		return ""
	}
	if n.Kind != yamltree.Scalar {
		d.WrongValue(n, "text")
	}
	return n.Text
}

// NonBlank reads text that must not be blank.
func (d *Decoder) NonBlank(n *node) string {
	text := d.Text(n)
	if n != nil && strings.TrimSpace(text) == "" {
		d.Fail(n, n.Key+" is empty", "give it a value, or remove it.")
	}
	return text
}

// Choice reads one of some words, in any letter case.
func (d *Decoder) Choice(n *node, choices ...string) string {
	text := strings.ToLower(strings.TrimSpace(d.Text(n)))
	if n != nil && !slices.Contains(choices, text) {
		fix := "use one of " + strings.Join(choices, ", ") + "."
		if meant, ok := suggest.Closest(text, choices); ok {
			fix = fmt.Sprintf("did you mean %q?", meant)
		}
		d.Fail(n, fmt.Sprintf("%s cannot be %q", n.Key, n.Text), fix)
	}
	return text
}

// AsBool reads a switch in any of the spellings that YAML has had.
func AsBool(n *node) (value, ok bool) {
	if !n.IsScalar() {
		return false, false
	}
	switch strings.ToLower(strings.TrimSpace(n.Text)) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Boolean reads a switch.
func (d *Decoder) Boolean(n *node) bool {
	value, ok := AsBool(n)
	if n != nil && !ok {
		d.WrongValue(n, "true or false")
	}
	return value
}

// MaxCount bounds every count and amount.
const MaxCount = 1_000_000

// Integer reads a whole number within bounds.
func (d *Decoder) Integer(n *node, low, high int) int {
	if n == nil {
		return 0
	}
	value, err := strconv.Atoi(strings.TrimSpace(n.Text))
	if err != nil || value < low || value > high {
		d.WrongValue(n, fmt.Sprintf("a whole number from %d to %d", low, high))
	}
	return value
}

// Share reads a part of a whole, such as 0.8 or 80%.
func (d *Decoder) Share(n *node) float64 {
	if n == nil {
		return 0
	}
	text, percent := strings.CutSuffix(strings.TrimSpace(n.Text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if percent {
		share /= 100
	}
	if err == nil && share > 0 && share <= 1 {
		return share
	}
	d.WrongValue(n, "a share above 0 and at most 1, such as 0.8 or 80%")
	return 0
}

// Dollars reads an amount such as 0.25 or $1.
func (d *Decoder) Dollars(n *node) float64 {
	if n == nil {
		return 0
	}
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(n.Text), "$"), 64)
	if err == nil && amount > 0 && amount <= MaxCount {
		return amount
	}
	d.WrongValue(n, "an amount of US dollars above 0, such as 0.25")
	return 0
}

// Duration reads a time such as 90s. A bare number is in the given unit.
func (d *Decoder) Duration(n *node, unit string) time.Duration {
	if n == nil {
		return 0
	}
	value, ok := AsDuration(n.Text, unit)
	if !ok {
		d.WrongValue(n, "a duration such as 500ms, 90s or 2m")
	}
	return value
}

// AsDuration is Duration for a text that may be something else.
func AsDuration(text, unit string) (value time.Duration, ok bool) {
	text = strings.ReplaceAll(text, " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += unit
	}
	value, err := time.ParseDuration(text)
	return value, err == nil && value >= 0
}

// Timeout reads a time above zero. A bare number is in seconds.
func (d *Decoder) Timeout(n *node) time.Duration {
	value := d.Duration(n, "s")
	if n != nil && value == 0 {
		d.WrongValue(n, "longer than zero")
	}
	return value
}

// HostPath makes a path on the author's machine absolute.
func (d *Decoder) HostPath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.Dir, filepath.FromSlash(path))
}

// Value returns a node as JSON data.
func Value(n *node) any {
	if n == nil {
		return nil
	}
	return n.Value()
}

// VariableName matches the name of a variable.
var VariableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
