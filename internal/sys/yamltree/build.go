package yamltree

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// A builder turns the parser's syntax tree into Nodes.
type builder struct {
	anchors map[string]*Node
}

func (b *builder) build(source ast.Node) (*Node, error) {
	switch source := source.(type) {
	case nil:
		return &Node{}, nil
	case *ast.NullNode:
		return null(source), nil
	case *ast.LiteralNode:
		return scalar(source, source.Value.Value, false), nil
	case *ast.StringNode:
		quoted := source.Token.Type == token.SingleQuoteType || source.Token.Type == token.DoubleQuoteType
		return scalar(source, source.Value, !quoted), nil
	case *ast.SequenceNode:
		return b.list(source)
	case *ast.MappingNode:
		return b.mapping(source, source.Values)
	case *ast.MappingValueNode:
		return b.mapping(source, []*ast.MappingValueNode{source})
	case *ast.MappingKeyNode:
		return b.build(source.Value)
	case *ast.AnchorNode:
		node, err := b.build(source.Value)
		b.anchors[source.Name.GetToken().Value] = node
		return node, err
	case *ast.AliasNode:
		return b.alias(source)
	case *ast.TagNode:
		return b.tagged(source)
	}
	return scalar(source, source.GetToken().Value, true), nil
}

func null(source *ast.NullNode) *Node {
	node := &Node{Line: lineOf(source)}
	if source.Token.Type != token.ImplicitNullType {
		node.Text = source.Token.Value
	}
	return node
}

func scalar(source ast.Node, text string, plain bool) *Node {
	return &Node{Kind: Scalar, Line: lineOf(source), Text: text, Plain: plain, weight: len(text)}
}

func (b *builder) alias(source *ast.AliasNode) (*Node, error) {
	name := source.Value.GetToken().Value
	target := b.anchors[name]
	if target == nil {
		return nil, &Error{lineOf(source), fmt.Sprintf("*%s is an alias, and no anchor &%s comes before it", name, name),
			"define the anchor first, or put quotes around text that starts with *."}
	}
	node := *target
	node.Line = lineOf(source)
	return &node, nil
}

func (b *builder) tagged(source *ast.TagNode) (*Node, error) {
	if tag := source.Start.Value; tag != "!!str" {
		return nil, &Error{lineOf(source), fmt.Sprintf("%s is a YAML tag, which has no meaning here", tag),
			"put quotes around text that starts with !."}
	}
	node, err := b.build(source.Value)
	if err != nil {
		return nil, err
	}
	text := *node
	text.Plain = false
	return &text, nil
}

func (b *builder) list(source *ast.SequenceNode) (*Node, error) {
	list := &Node{Kind: List, Line: lineOf(source)}
	for _, value := range source.Values {
		item, err := b.build(value)
		if err != nil {
			return nil, err
		}
		if err := list.add(item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (b *builder) mapping(source ast.Node, pairs []*ast.MappingValueNode) (*Node, error) {
	object := &Node{Kind: Map, Line: lineOf(source)}
	if len(pairs) > maxKeys {
		return nil, widthError(object.Line)
	}
	var merged []*Node
	lines := map[string]int{}
	for _, pair := range pairs {
		item, err := b.pair(pair)
		if err != nil {
			return nil, err
		}
		if first, seen := lines[item.Key]; seen {
			return nil, &Error{item.Line, fmt.Sprintf("the key %q is a duplicate of the one on line %d", item.Key, first), "keep one of them."}
		}
		lines[item.Key] = item.Line
		switch {
		case !pair.Key.IsMergeKey():
			err = object.add(item)
		case item.Kind == List:
			merged = item.Items
		default:
			merged = []*Node{item}
		}
		if err != nil {
			return nil, err
		}
	}
	return object, object.merge(merged, lines)
}

func (b *builder) pair(pair *ast.MappingValueNode) (*Node, error) {
	key, err := b.build(pair.Key)
	if err != nil {
		return nil, err
	}
	if key.Kind == List || key.Kind == Map {
		return nil, &Error{key.Line, "a key must be text", "put quotes around it."}
	}
	value, err := b.build(pair.Value)
	if err != nil {
		return nil, err
	}
	item := value.named(key.Text)
	item.Line = key.Line
	return item, nil
}

// named returns a copy of n under a key, which the items of a list share.
func (n *Node) named(key string) *Node {
	node := *n
	node.Key = key
	if n.Kind == List {
		node.Items = make([]*Node, len(n.Items))
		for i, item := range n.Items {
			node.Items[i] = item.named(key)
		}
	}
	return &node
}

// merge adds the keys of the sources that are not among those already seen.
func (n *Node) merge(sources []*Node, seen map[string]int) error {
	for _, source := range sources {
		if source.Kind != Map {
			return &Error{source.Line, "<< merges maps, and this is not one", "give it the alias of a map."}
		}
		for _, item := range source.Items {
			if _, taken := seen[item.Key]; taken {
				continue
			}
			seen[item.Key] = item.Line
			if err := n.add(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *Node) add(item *Node) error {
	n.Items = append(n.Items, item)
	n.weight += nodeWeight + len(item.Key) + item.weight
	n.height = max(n.height, item.height+1)
	switch {
	case n.height > maxDepth:
		return depthError(item.Line)
	case n.weight > maxWeight:
		return &Error{item.Line, "with its aliases expanded, the document is larger than the limit of 16 MiB", "use fewer aliases of aliases."}
	}
	return nil
}

func lineOf(source ast.Node) int {
	if t := source.GetToken(); t != nil && t.Position != nil {
		return t.Position.Line
	}
	return 0
}
