package syntax

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// ancestors are the nodes around a node, outermost first.
type ancestors []js.INode

// parent returns the nearest ancestor that is more than punctuation, and those around it.
func (a ancestors) parent() (js.INode, ancestors) {
	for i, node := range slices.Backward(a) {
		switch node.(type) {
		case *js.GroupExpr, *js.Arg, *js.Args, *js.Element:
		default:
			return node, a[:i]
		}
	}
	return nil, nil
}

type visitor struct {
	stack ancestors
	visit func(js.INode, ancestors)
}

func (v *visitor) Enter(node js.INode) js.IVisitor {
	v.visit(node, v.stack)
	v.stack = append(v.stack, node)
	return v
}

func (v *visitor) Exit(js.INode) { v.stack = v.stack[:len(v.stack)-1] }

func walk(root js.INode, visit func(js.INode, ancestors)) {
	js.Walk(&visitor{visit: visit}, root)
}

// contains reports whether any node of a tree matches.
func contains(root js.INode, match func(js.INode) bool) bool {
	found := false
	walk(root, func(node js.INode, _ ancestors) { found = found || match(node) })
	return found
}

// A symbol identifies a variable. Imports and globals have no declaration, and go by name.
type symbol struct {
	declared *js.Var
	name     string
}

func symbolOf(v *js.Var) symbol {
	for v.Link != nil {
		v = v.Link
	}
	if v.Decl == js.NoDecl {
		return symbol{name: string(v.Data)}
	}
	return symbol{declared: v}
}

// bare removes parentheses.
func bare(e js.IExpr) js.IExpr {
	for {
		group, ok := e.(*js.GroupExpr)
		if !ok {
			return e
		}
		e = group.X
	}
}

// is reports whether e is node, parentheses aside.
func is(e js.IExpr, node js.INode) bool {
	return e != nil && js.INode(bare(e)) == node
}

// member splits x.name and x["name"]. The token is nil for anything else.
func member(node js.INode) (object js.IExpr, token []byte) {
	switch n := node.(type) {
	case *js.DotExpr:
		if name, ok := n.Y.(js.LiteralExpr); ok {
			return bare(n.X), name.Data
		}
	case *js.IndexExpr:
		if name, ok := n.Y.(*js.LiteralExpr); ok && name.TokenType == js.StringToken {
			return bare(n.X), name.Data[1 : len(name.Data)-1]
		}
	}
	return nil, nil
}

// method returns the name after the dot in a call, or "".
func method(call *js.CallExpr) string {
	_, name := member(bare(call.X))
	return string(name)
}

// argument returns the i-th argument, or nil.
func argument(args *js.Args, i int) js.IExpr {
	if args == nil || i >= len(args.List) || args.List[i].Rest {
		return nil
	}
	return bare(args.List[i].Value)
}

// function returns the parts of any kind of function; body is nil for other nodes.
func function(node js.INode) (params *js.Params, body *js.BlockStmt) {
	switch n := node.(type) {
	case *js.FuncDecl:
		return &n.Params, &n.Body
	case *js.ArrowFunc:
		return &n.Params, &n.Body
	case *js.MethodDecl:
		return &n.Params, &n.Body
	}
	return nil, nil
}

func unquote(token []byte) string {
	return strings.Trim(string(token), "\"'")
}
