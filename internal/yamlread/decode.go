// Package yamlread reads the values of a YAML tree strictly, and collects each mistake with its line and its fix.
package yamlread

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/internal/sys/yamltree"
)

type node = yamltree.Node

// A Decoder reads the nodes of one file and keeps its mistakes. Its methods
// take a nil node for an absent key, and then return the zero value.
type Decoder struct {
	Path string // as errors name it
	Dir  string // what relative paths start from
	Rel  string // as findings name it
	// Keys lists the keys of each kind of map, by the name that Object is given.
	Keys map[string][]string
	*Mistakes
}

// WrongValue says what n is, and what it must be.
func (d *Decoder) WrongValue(n *node, want string) {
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
	d.Fail(n, fmt.Sprintf("%s %s, and must be %s", cmp.Or(n.Key, "the file"), got, want), fix)
}

// Object checks that n is a map with none but the known keys of a place.
func (d *Decoder) Object(n *node, place string) { d.object(n, place, false) }

// File is Object for a whole file, where a key that starts with x- may hold anchors.
func (d *Decoder) File(n *node, place string) { d.object(n, place, true) }

func (d *Decoder) object(n *node, place string, isFile bool) {
	known := d.Keys[place]
	if n != nil && n.Kind != yamltree.Map {
		d.WrongValue(n, "a map with some of the keys "+strings.Join(known, ", "))
		return
	}
	for _, item := range d.Pairs(n) {
		if !slices.Contains(known, item.Key) && (!isFile || !strings.HasPrefix(item.Key, "x-")) {
			d.UnknownKey(item, place, known)
			d.dismiss(n) // The key that it seems to lack may be this one.
		}
	}
}

// UnknownKey refuses a key, and suggests the one that may be meant.
func (d *Decoder) UnknownKey(n *node, place string, known []string) {
	fix := "the keys here are " + strings.Join(known, ", ") + "."
	if meant, ok := suggestKey(n.Key, known); ok {
		fix = fmt.Sprintf("did you mean %q?", meant)
	} else if n.Kind == yamltree.Null {
		fix = "inside {…}, put quotes around text that has a comma; " + fix
	}
	d.Fail(n, fmt.Sprintf("unknown key %q in %s", n.Key, place), fix)
}

func suggestKey(key string, known []string) (string, bool) {
	for _, synonym := range synonyms[key] {
		if slices.Contains(known, synonym) {
			return synonym, true
		}
	}
	return suggest.Closest(key, known)
}

// Pairs returns the values of a map whose keys are the author's own.
func (d *Decoder) Pairs(n *node) []*node {
	if n == nil {
		return nil
	}
	if n.Kind != yamltree.Map {
		d.WrongValue(n, "a map")
		return nil
	}
	return n.Items
}

// OneOf returns the value of the only one of the keys that n has.
func (d *Decoder) OneOf(n *node, what string, keys ...string) *node {
	found := d.AtMostOne(n, keys...)
	if found == nil {
		d.Fail(n, what+" needs one of the keys "+strings.Join(keys, ", "), "add one, or check the indentation.")
		found = &node{}
		d.dismiss(found)
	}
	return found
}

// AtMostOne is OneOf for keys that may all be absent.
func (d *Decoder) AtMostOne(n *node, keys ...string) (found *node) {
	for _, item := range n.Items {
		if n.Kind != yamltree.Map || !slices.Contains(keys, item.Key) {
			continue
		}
		if found != nil {
			d.Fail(item, fmt.Sprintf("%s and %s cannot be used together", found.Key, item.Key),
				"remove one, or start a new item of the list with a dash.")
		}
		found = item
	}
	return found
}

// Forbid refuses keys that would have no effect where they stand.
func (d *Decoder) Forbid(n *node, why, fix string, keys ...string) {
	for _, key := range keys {
		if item := n.Get(key); item != nil {
			d.Fail(item, key+" "+why, fix)
		}
	}
}

// ListOf decodes each item of a list. A single value stands for a list of one.
func ListOf[T any](n *node, decode func(*node) T) []T {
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

// NonEmptyListOf is ListOf for a list that means nothing when it is empty.
func NonEmptyListOf[T any](d *Decoder, n *node, decode func(*node) T) []T {
	if n != nil && n.Kind == yamltree.List && len(n.Items) == 0 {
		d.Fail(n, n.Key+" is an empty list", "add an item, or remove the key.")
	}
	return ListOf(n, decode)
}

// MapOf decodes each value of a map whose keys are the author's own.
func MapOf[T any](d *Decoder, n *node, decode func(*node) T) map[string]T {
	if n == nil {
		return nil
	}
	values := map[string]T{}
	for _, item := range d.Pairs(n) {
		values[item.Key] = decode(item)
	}
	return values
}
