package syntax

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// guarded reports whether the code around a node is ready for it to fail: it
// catches the failure, or first tests what the runtime has.
func guarded(node js.INode, up ancestors) bool {
	return guardOf(node, up) != nil
}

// guardOf returns the nearest try, call or branch that guards a node, or nil.
func guardOf(node js.INode, up ancestors) js.INode {
	for i, parent := range slices.Backward(up) {
		switch p := parent.(type) {
		case *js.TryStmt:
			if p.Catch != nil && node == js.INode(p.Body) {
				return parent
			}
		case *js.CallExpr:
			if catches(p, node) {
				return parent
			}
		case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
			if !runsInPlace(parent, up[:i]) {
				return nil
			}
		default:
			if condition := conditionOf(parent); condition != nil && js.INode(condition) != node && testsRuntime(condition) {
				return parent
			}
		}
		node = parent
	}
	return nil
}

// dropsFailure reports whether a guard goes on without the error. One that shows it or throws has lost its work.
func dropsFailure(guard js.INode) bool {
	switch g := guard.(type) {
	case *js.TryStmt:
		caught, _ := g.Binding.(*js.Var)
		return !contains(g.Catch, func(node js.INode) bool {
			v, isVar := node.(*js.Var)
			return isThrow(node) || isVar && caught != nil && symbolOf(v) == symbolOf(caught)
		})
	case *js.CallExpr:
		params, body := function(argument(&g.Args, max(len(g.Args.List)-1, 0)))
		return body != nil && len(params.List) == 0 && !contains(body, isThrow)
	}
	return guard != nil
}

func isThrow(node js.INode) bool {
	_, throws := node.(*js.ThrowStmt)
	return throws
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
