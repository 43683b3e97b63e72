package syntax

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// findImport records a call that loads or resolves a module.
func (a *analysis) findImport(node js.INode, up ancestors) {
	call, ok := node.(*js.CallExpr)
	if !ok {
		return
	}
	a.Hooks = a.Hooks || a.registersHooks(call)
	imp := a.request(call)
	if imp == nil {
		return
	}
	switch target := a.evaluate(argument(&call.Args, 0), maxDepth); {
	case !target.known || target.open:
		return
	case target.rooted:
		imp.Path = &target.Path
	default:
		imp.Specifier = target.Rest
	}
	imp.Line = a.callLine(call)
	imp.Guarded = guarded(call, up)
	imp.AtLoad = !imp.Guarded && topLevel(up) && (imp.Kind != Dynamic || awaited(up))
	imp.Eager = imp.AtLoad && unconditional(up)
	a.Imports = append(a.Imports, imp)
	a.requests[call] = imp
	if attempt := attemptBefore(call, up); attempt != nil {
		a.fallbacks = append(a.fallbacks, fallback{imp, attempt})
	}
	if fn, outer := enclosingFunction(up); fn != nil && !imp.Guarded {
		a.lazy = append(a.lazy, lazyImport{imp, fn, slices.Clone(outer)})
	}
	switch imp.Kind {
	case Require:
		a.useModule(imp, call, up)
	case Dynamic:
		a.usePromise(imp, call, up)
	}
}

func (a *analysis) registersHooks(call *js.CallExpr) bool {
	v, _ := call.X.(*js.Var)
	switch a.callee(call.X) {
	case "registerHooks":
		return true
	case "register":
		if object, _ := member(call.X); object != nil {
			v, _ = object.(*js.Var)
		}
		return v != nil && a.bindings[symbolOf(v)] != nil && strings.TrimPrefix(a.bindings[symbolOf(v)].Import.Specifier, "node:") == "module"
	}
	return false
}

// callLine is the line of a call's first literal or its method or, failing that, of the constant that it is given.
func (a *analysis) callLine(call *js.CallExpr) int {
	if line := a.lines.first(call); line != 0 {
		return line
	}
	if _, name := member(bare(call.X)); name != nil {
		return a.lines.of(name)
	}
	if v, ok := argument(&call.Args, 0).(*js.Var); ok && a.values[symbolOf(v)] != nil {
		return a.lines.first(a.values[symbolOf(v)])
	}
	return 0
}

// request returns the kind of import that a call is, or nil.
func (a *analysis) request(call *js.CallExpr) *Import {
	callee := bare(call.X)
	if keyword, ok := callee.(*js.LiteralExpr); ok && keyword.TokenType == js.ImportToken {
		return &Import{Kind: Dynamic}
	}
	if native, ok := a.requirer(callee); ok {
		return &Import{Kind: Require, Native: native}
	}
	// A second argument makes resolve look somewhere else.
	if object, name := member(callee); string(name) == "resolve" && len(call.Args.List) == 1 {
		_, meta := object.(*js.ImportMetaExpr)
		if native, ok := a.requirer(object); ok || meta {
			return &Import{Kind: Resolve, Native: native}
		}
	}
	return nil
}

// requirer reports whether e is this file's require function, and whether createRequire made it.
func (a *analysis) requirer(e js.IExpr) (native, ok bool) {
	if v, isVar := e.(*js.Var); isVar {
		variable := symbolOf(v)
		if variable.name == "require" {
			return false, true
		}
		e = a.values[variable]
	}
	call, isCall := e.(*js.CallExpr)
	if !isCall || a.callee(call.X) != "createRequire" {
		return false, false
	}
	from := a.evaluate(argument(&call.Args, 0), maxDepth)
	return true, from.rooted && !from.open && from.Path == Path{}
}

// usePromise follows the result of import() through await, then or Promise.all.
func (a *analysis) usePromise(imp *Import, call js.INode, up ancestors) {
	parent, up := up.parent()
	if list, ok := parent.(*js.ArrayExpr); ok {
		i := slices.IndexFunc(list.List, func(item js.Element) bool { return is(item.Value, call) })
		if results := resultsOfAll(up); i >= 0 && i < len(results) {
			a.bindModule(imp, results[i].Binding)
		}
		return
	}
	if wait, ok := parent.(*js.UnaryExpr); ok && wait.Op == js.AwaitToken {
		a.useModule(imp, wait, up)
		return
	}
	if _, name := member(parent); string(name) != "then" {
		return
	}
	outer, _ := up.parent()
	if then, ok := outer.(*js.CallExpr); ok {
		if params, _ := function(argument(&then.Args, 0)); params != nil && len(params.List) > 0 {
			a.bindModule(imp, params.List[0].Binding)
		}
	}
}

// resultsOfAll returns the pattern in `const [a, b] = await Promise.all(list)`, given the list's ancestors.
func resultsOfAll(up ancestors) []js.BindingElement {
	parent, up := up.parent()
	if call, ok := parent.(*js.CallExpr); !ok || method(call) != "all" || !awaited(up) {
		return nil
	}
	_, up = up.parent()
	parent, _ = up.parent()
	if element, ok := parent.(*js.BindingElement); ok {
		if pattern, ok := element.Binding.(*js.BindingArray); ok {
			return pattern.List
		}
	}
	return nil
}

func awaited(up ancestors) bool {
	parent, _ := up.parent()
	wait, ok := parent.(*js.UnaryExpr)
	return ok && wait.Op == js.AwaitToken
}

func topLevel(up ancestors) bool {
	return !slices.ContainsFunc(up, func(node js.INode) bool {
		_, isField := node.(*js.Field)
		_, body := function(node)
		return isField || body != nil
	})
}

// unconditional reports whether no branch or loop decides if a node runs.
func unconditional(up ancestors) bool {
	for _, node := range up {
		switch n := node.(type) {
		case *js.IfStmt, *js.CondExpr, *js.SwitchStmt, *js.TryStmt, *js.ForStmt, *js.ForInStmt, *js.ForOfStmt, *js.WhileStmt:
			return false
		case *js.BinaryExpr:
			if isLogical(n.Op) {
				return false
			}
		}
	}
	return true
}

func isLogical(op js.TokenType) bool {
	return op == js.AndToken || op == js.OrToken || op == js.NullishToken
}
