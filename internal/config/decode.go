package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config/yamltree"
	"github.com/piverify/piverify/internal/sys/suggest"
)

type node = yamltree.Node

// A decoder reads the nodes of one file and keeps its mistakes. Its methods
// take a nil node for an absent key, and then return the zero value.
type decoder struct {
	path       string // as errors name it
	dir        string // what relative paths start from
	rel        string // as findings name it
	packageDir string
	// namePrefix keeps the default names of an included file's scenarios apart from all others.
	namePrefix string
	*mistakes
}

func (d *decoder) wrongValue(n *node, want string) {
	var got string
	switch n.Kind {
	case yamltree.Null:
		got = "has no value"
	case yamltree.Scalar:
		got = fmt.Sprintf("is %.60q", n.Text)
	case yamltree.List:
		got = "is a list"
	case yamltree.Map:
		got = "is a map"
	}
	fix := "make it " + want + "."
	if n.Kind == yamltree.Map && want == "text" {
		fix = `put quotes around text that has ": " or braces in it.`
	}
	d.fail(n, fmt.Sprintf("%s %s, and must be %s", cmp.Or(n.Key, "the file"), got, want), fix)
}

// object checks that n is a map with none but the known keys of a place.
func (d *decoder) object(n *node, place string) {
	known, isFile := knownKeys[place], place == "config" || place == "included file"
	if n != nil && n.Kind != yamltree.Map {
		d.wrongValue(n, "a map with some of the keys "+strings.Join(known, ", "))
		return
	}
	for _, item := range d.pairs(n) {
		if !slices.Contains(known, item.Key) && (!isFile || !strings.HasPrefix(item.Key, "x-")) {
			d.unknownKey(item, place, known)
			d.dismiss(n) // The key that it seems to lack may be this one.
		}
	}
}

func (d *decoder) unknownKey(n *node, place string, known []string) {
	fix := "the keys here are " + strings.Join(known, ", ") + "."
	if meant, ok := suggestKey(n.Key, known); ok {
		fix = fmt.Sprintf("did you mean %q?", meant)
	} else if n.Kind == yamltree.Null {
		fix = "inside {…}, put quotes around text that has a comma; " + fix
	}
	d.fail(n, fmt.Sprintf("unknown key %q in %s", n.Key, place), fix)
}

func suggestKey(key string, known []string) (string, bool) {
	for _, synonym := range synonyms[key] {
		if slices.Contains(known, synonym) {
			return synonym, true
		}
	}
	return suggest.Closest(key, known)
}

// pairs returns the values of a map whose keys are the author's own.
func (d *decoder) pairs(n *node) []*node {
	if n == nil {
		return nil
	}
	if n.Kind != yamltree.Map {
		d.wrongValue(n, "a map")
		return nil
	}
	return n.Items
}

// oneOf returns the value of the only one of the keys that n has.
func (d *decoder) oneOf(n *node, what string, keys ...string) *node {
	found := d.atMostOne(n, keys...)
	if found == nil {
		d.fail(n, what+" needs one of the keys "+strings.Join(keys, ", "), "add one, or check the indentation.")
		found = &node{}
		d.dismiss(found)
	}
	return found
}

func (d *decoder) atMostOne(n *node, keys ...string) (found *node) {
	for _, item := range n.Items {
		if n.Kind != yamltree.Map || !slices.Contains(keys, item.Key) {
			continue
		}
		if found != nil {
			d.fail(item, fmt.Sprintf("%s and %s cannot be used together", found.Key, item.Key),
				"remove one, or start a new item of the list with a dash.")
		}
		found = item
	}
	return found
}

// forbid refuses keys that would have no effect where they stand.
func (d *decoder) forbid(n *node, why, fix string, keys ...string) {
	for _, key := range keys {
		if item := n.Get(key); item != nil {
			d.fail(item, key+" "+why, fix)
		}
	}
}

// listOf decodes each item of a list. A single value stands for a list of one.
func listOf[T any](n *node, decode func(*node) T) []T {
	if n == nil {
		return nil
	}
	if n.Kind != yamltree.List {
		return []T{decode(n)}
	}
	var list []T
	for _, item := range n.Items {
		list = append(list, decode(item))
	}
	return list
}

// nonEmptyListOf is listOf for a list that means nothing when it is empty.
func nonEmptyListOf[T any](d *decoder, n *node, decode func(*node) T) []T {
	if n != nil && n.Kind == yamltree.List && len(n.Items) == 0 {
		d.fail(n, n.Key+" is an empty list", "add an item, or remove the key.")
	}
	return listOf(n, decode)
}

// mapOf decodes each value of a map whose keys are the author's own.
func mapOf[T any](d *decoder, n *node, decode func(*node) T) map[string]T {
	if n == nil {
		return nil
	}
	values := map[string]T{}
	for _, item := range d.pairs(n) {
		values[item.Key] = decode(item)
	}
	return values
}
