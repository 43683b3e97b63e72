package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/config/yamltree"
	"github.com/piverify/piverify/internal/sys/suggest"
)

func (d *decoder) text(n *node) string {
	if n == nil {
		return ""
	}
	if n.Kind != yamltree.Scalar {
		d.wrongValue(n, "text")
	}
	return n.Text
}

// nonBlank reads text that must not be blank.
func (d *decoder) nonBlank(n *node) string {
	text := d.text(n)
	if n != nil && strings.TrimSpace(text) == "" {
		d.fail(n, n.Key+" is empty", "give it a value, or remove it.")
	}
	return text
}

func (d *decoder) choice(n *node, choices ...string) string {
	text := strings.ToLower(strings.TrimSpace(d.text(n)))
	if n != nil && !slices.Contains(choices, text) {
		fix := "use one of " + strings.Join(choices, ", ") + "."
		if meant, ok := suggest.Closest(text, choices); ok {
			fix = fmt.Sprintf("did you mean %q?", meant)
		}
		d.fail(n, fmt.Sprintf("%s cannot be %q", n.Key, n.Text), fix)
	}
	return text
}

// asBool reads a switch in any of the spellings that YAML has had.
func asBool(n *node) (value, ok bool) {
	if !isScalar(n) {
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

func (d *decoder) boolean(n *node) bool {
	value, ok := asBool(n)
	if n != nil && !ok {
		d.wrongValue(n, "true or false")
	}
	return value
}

const maxCount = 1_000_000

func (d *decoder) integer(n *node, low, high int) int {
	if n == nil {
		return 0
	}
	value, err := strconv.Atoi(strings.TrimSpace(n.Text))
	if err != nil || value < low || value > high {
		d.wrongValue(n, fmt.Sprintf("a whole number from %d to %d", low, high))
	}
	return value
}

// share reads a part of a whole, such as 0.8 or 80%.
func (d *decoder) share(n *node) float64 {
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
	d.wrongValue(n, "a share above 0 and at most 1, such as 0.8 or 80%")
	return 0
}

func (d *decoder) dollars(n *node) float64 {
	if n == nil {
		return 0
	}
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(n.Text), "$"), 64)
	if err == nil && amount > 0 && amount <= maxCount {
		return amount
	}
	d.wrongValue(n, "an amount of US dollars above 0, such as 0.25")
	return 0
}

// duration reads a time such as 90s. A bare number is in the given unit.
func (d *decoder) duration(n *node, unit string) time.Duration {
	if n == nil {
		return 0
	}
	value, ok := asDuration(n.Text, unit)
	if !ok {
		d.wrongValue(n, "a duration such as 500ms, 90s or 2m")
	}
	return value
}

func asDuration(text, unit string) (value time.Duration, ok bool) {
	text = strings.ReplaceAll(text, " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += unit
	}
	value, err := time.ParseDuration(text)
	return value, err == nil && value >= 0
}

func (d *decoder) timeout(n *node) time.Duration {
	value := d.duration(n, "s")
	if n != nil && value == 0 {
		d.wrongValue(n, "longer than zero")
	}
	return value
}

// hostPath makes a path on the author's machine absolute.
func (d *decoder) hostPath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.dir, filepath.FromSlash(path))
}

func isMap(n *node) bool    { return n != nil && n.Kind == yamltree.Map }
func isList(n *node) bool   { return n != nil && n.Kind == yamltree.List }
func isScalar(n *node) bool { return n != nil && n.Kind == yamltree.Scalar }

// isBareWord reports whether n is a given word with no quotes around it.
func isBareWord(n *node, word string) bool {
	return isScalar(n) && n.Plain && n.Text == word
}

func isInteger(n *node) bool {
	if !isScalar(n) || !n.Plain {
		return false
	}
	_, err := strconv.Atoi(n.Text)
	return err == nil
}

func value(n *node) any {
	if n == nil {
		return nil
	}
	return n.Value()
}
