package syntax

import (
	"iter"
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// references finds the uses of variables. Few files need it, so it reads the tree when it is first asked.
type references struct {
	tree *js.AST
	uses map[symbol][]*position
}

// A position is a node in its tree. Positions share their ancestors, which a large bundle has too many of to copy.
type position struct {
	node   js.INode
	parent *position
}

// to yields each use of a variable, with its ancestors.
func (r *references) to(variable symbol) iter.Seq2[js.INode, ancestors] {
	if r.uses == nil {
		r.read()
	}
	return func(yield func(js.INode, ancestors) bool) {
		for _, use := range r.uses[variable] {
			var up ancestors
			for p := use.parent; p != nil; p = p.parent {
				up = append(up, p.node)
			}
			slices.Reverse(up)
			if !yield(use.node, up) {
				return
			}
		}
	}
}

func (r *references) read() {
	r.uses = map[symbol][]*position{}
	stack := []*position{nil}
	walk(r.tree, func(node js.INode, up ancestors) {
		here := &position{node, stack[len(up)]}
		stack = append(stack[:len(up)+1], here)
		if v, ok := node.(*js.Var); ok && !declares(v, up) {
			r.uses[symbolOf(v)] = append(r.uses[symbolOf(v)], here)
		}
	})
}

// declares reports whether v is the name in a declaration rather than a reference.
func declares(v *js.Var, up ancestors) bool {
	switch parent := up[len(up)-1].(type) {
	case *js.FuncDecl, *js.BindingObject, *js.BindingArray, *js.Params:
		return true
	case *js.BindingElement:
		return parent.Binding == js.IBinding(v)
	}
	return false
}
