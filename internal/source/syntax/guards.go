package syntax

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// guarded reports whether the code around a node is ready for it to fail: it
// catches the failure, or first tests what the runtime has.
func guarded(node js.INode, up ancestors) bool {
	for i, parent := range slices.Backward(up) {
		switch p := parent.(type) {
		case *js.TryStmt:
			if p.Catch != nil && node == js.INode(p.Body) {
				return true
			}
		case *js.CallExpr:
			if catches(p, node) {
				return true
			}
		case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
			if !runsInPlace(parent, up[:i]) {
				return false
			}
		default:
			if condition := conditionOf(parent); condition != nil && js.INode(condition) != node && testsRuntime(condition) {
				return true
			}
		}
		node = parent
	}
	return false
}

// catches reports whether a call handles the rejection of a promise within its child.
func catches(call *js.CallExpr, child js.INode) bool {
	switch method(call) {
	case "catch":
		return child == js.INode(call.X)
	case "then":
		return child == js.INode(call.X) && len(call.Args.List) > 1
	case "allSettled", "any":
		return true
	}
	return false
}

// iterators are the methods of a list that call their argument at once, with each item.
var iterators = []string{"map", "flatMap", "forEach", "filter", "find", "findIndex", "some", "every"}

// runsInPlace reports whether a function's failure reaches the code around it, unlike a handler's.
func runsInPlace(fn js.INode, up ancestors) bool {
	parent, up := up.parent()
	call, ok := parent.(*js.CallExpr)
	return ok && (is(call.X, fn) || awaited(up) || method(call) == "then" || slices.Contains(iterators, method(call)))
}

// conditionOf returns the test that decides whether the rest of a node runs, or nil.
func conditionOf(node js.INode) js.IExpr {
	switch n := node.(type) {
	case *js.IfStmt:
		return n.Cond
	case *js.CondExpr:
		return n.Cond
	case *js.BinaryExpr:
		if isLogical(n.Op) {
			return n.X
		}
	}
	return nil
}

// testsRuntime reports whether a condition asks which runtime, mode or files are there.
func testsRuntime(condition js.IExpr) bool {
	found := false
	walk(condition, func(node js.INode, _ ancestors) {
		switch n := node.(type) {
		case *js.ImportMetaExpr:
			found = true
		case *js.UnaryExpr:
			v, ok := bare(n.X).(*js.Var)
			found = found || n.Op == js.TypeofToken && ok && symbolOf(v).declared == nil
		case *js.Var:
			found = found || slices.Contains([]string{"existsSync", "Bun", "Deno", "isBun", "require"}, string(n.Data))
		case *js.DotExpr:
			_, name := member(n)
			found = found || slices.Contains([]string{"existsSync", "Bun", "Deno", "versions", "NODE_ENV"}, string(name))
		}
	})
	return found
}

// enclosingFunction returns the function around a node that is not run in place, with its ancestors, or nil.
func enclosingFunction(up ancestors) (js.INode, ancestors) {
	for i, node := range slices.Backward(up) {
		if _, body := function(node); body != nil && !runsInPlace(node, up[:i]) {
			return node, up[:i]
		}
	}
	return nil, nil
}
