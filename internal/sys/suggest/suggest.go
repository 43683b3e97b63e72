// Package suggest finds the name that a misspelling was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the known name nearest to word, if one is near enough to be a typo.
func Closest(word string, known []string) (string, bool) {
	best, limit := "", max(2, len(word)/3)
	for _, name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name))
		if distance <= limit && distance < len(word) {
			best, limit = name, distance-1
		}
	}
	return best, best != ""
}
