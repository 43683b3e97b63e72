// Package yamltree reads a YAML document into a small tree that keeps each
// value's line and its text as written, with aliases and merge keys resolved.
package yamltree

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Kind is the shape of a node.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is one value. The nodes of an alias are shared, so a tree is read-only.
type Node struct {
	Kind Kind
	// Line is the line of the value's key, or else its own.
	Line int
	// Key is the value's key in its map. The items of a list have the list's.
	Key string
	// Text is a scalar as it was written, so that 1.10 is not 1.1. It is
	// empty for a Null that was not spelt out.
	Text string
	// Plain says that a scalar had no quotes, and so may be a number or a boolean.
	Plain bool
	// Items are the values of a list or a map, in order.
	Items []*Node

	weight, height int
}

// An Error is a fault in the document.
type Error struct {
	Line         int
	Message, Fix string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Get returns the value of a key, or nil if n is no map or lacks the key.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	for _, item := range n.Items {
		if item.Key == key {
			return item
		}
	}
	return nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// Value returns the node as JSON data. Only what JSON would call a number is
// one, so that 007 and 12:30 stay text.
func (n *Node) Value() any {
	switch n.Kind {
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		object := make(map[string]any, len(n.Items))
		for _, item := range n.Items {
			object[item.Key] = item.Value()
		}
		return object
	case Scalar:
		return n.scalar()
	}
	return nil
}

func (n *Node) scalar() any {
	switch {
	case !n.Plain:
		return n.Text
	case strings.EqualFold(n.Text, "true"):
		return true
	case strings.EqualFold(n.Text, "false"):
		return false
	case jsonNumber.MatchString(n.Text):
		return json.Number(n.Text)
	}
	return n.Text
}

// IsMap reports whether n is there, and is a map.
func (n *Node) IsMap() bool { return n != nil && n.Kind == Map }

// IsList reports whether n is there, and is a list.
func (n *Node) IsList() bool { return n != nil && n.Kind == List }

// IsScalar reports whether n is there, and is a scalar.
func (n *Node) IsScalar() bool { return n != nil && n.Kind == Scalar }

// IsBareWord reports whether n is a given word with no quotes around it.
func (n *Node) IsBareWord(word string) bool { return n.IsScalar() && n.Plain && n.Text == word }

// IsInteger reports whether n is a whole number with no quotes around it.
func (n *Node) IsInteger() bool {
	if !n.IsScalar() || !n.Plain {
		return false
	}
	_, err := strconv.Atoi(n.Text)
	return err == nil
}
