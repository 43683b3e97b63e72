package scenario

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
)

// functionKey has the id of a function, in the object that a test sends in its place.
const functionKey = "$function"

// FromJSON returns the tree of what a test has sent as the value of a key. It means what the same would in a playbook.
func FromJSON(key string, data []byte) *yamltree.Node {
	return treeOf(key, gjson.ParseBytes(data), func(text string) (string, bool) {
		return text, slices.Contains([]string{"absent", "cancel"}, text)
	})
}

// treeOf passes each text through a function, which also says whether it is a bare word.
func treeOf(key string, value gjson.Result, text func(string) (string, bool)) *node {
	n := &node{Kind: yamltree.Scalar, Line: 1, Key: key, Text: value.Raw, Plain: true}
	switch {
	case value.IsObject():
		n.Kind, n.Text = yamltree.Map, ""
		value.ForEach(func(name, item gjson.Result) bool {
			n.Items = append(n.Items, treeOf(name.Str, item, text))
			return true
		})
	case value.IsArray():
		n.Kind, n.Text = yamltree.List, ""
		for _, item := range value.Array() {
			n.Items = append(n.Items, treeOf(key, item, text))
		}
	case value.Type == gjson.String:
		n.Text, n.Plain = text(value.Str)
	case value.Type == gjson.Null:
		n.Kind = yamltree.Null
	}
	return n
}

// computed returns the function that a test has put in a reply's place, or nil. Nothing in its result is a variable.
func computed[T any](d *Reader, n *node, read func(*Reader, *node) T) Computed[T] {
	id := n.Get(functionKey)
	if id == nil || d.Compute == nil {
		return nil
	}
	return func(received []byte) (reply T, err error) {
		result, err := d.Compute(id.Text, received)
		if err != nil {
			return reply, err
		}
		own := *d // Several may run at once.
		own.Mistakes, own.Compute = &yamlread.Mistakes{}, nil
		reply = read(&own, treeOf(n.Key, gjson.ParseBytes(result), func(text string) (string, bool) { return Literal(text), false }))
		return reply, own.Err()
	}
}
