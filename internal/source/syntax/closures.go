package syntax

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// A lazyImport is an unguarded import inside a function, which that function's callers might guard.
type lazyImport struct {
	*Import
	function js.INode
	up       ancestors
}

// findGuardedClosures marks the imports of the functions whose every call is guarded.
func (a *analysis) findGuardedClosures() {
	for _, lazy := range a.lazy {
		lazy.Guarded = a.newFlow().function(lazy.function, lazy.up)
		lazy.PassedTo = a.importedCallee(lazy.function, lazy.up)
	}
	for name, variable := range a.exported {
		params, body := function(a.values[variable])
		for i := 0; body != nil && i < len(params.List); i++ {
			if v, ok := params.List[i].Binding.(*js.Var); ok && calls(body, v) && a.newFlow().variable(v, nil) {
				a.Catches[name] = append(a.Catches[name], i)
			}
		}
	}
}

// importedCallee returns the imported function that a node is an argument of, or nil.
func (a *analysis) importedCallee(node js.INode, up ancestors) *Parameter {
	parent, _ := up.parent()
	if call, ok := parent.(*js.CallExpr); ok {
		if v, ok := call.X.(*js.Var); ok && a.bindings[symbolOf(v)] != nil {
			return &Parameter{Function: a.bindings[symbolOf(v)].Origin, Index: argumentIndex(call, node)}
		}
	}
	return nil
}

func argumentIndex(call *js.CallExpr, node js.INode) int {
	return slices.IndexFunc(call.Args.List, func(arg js.Arg) bool { return !arg.Rest && is(arg.Value, node) })
}

func calls(body *js.BlockStmt, callee *js.Var) bool {
	return contains(body, func(node js.INode) bool {
		call, ok := node.(*js.CallExpr)
		if !ok {
			return false
		}
		v, ok := call.X.(*js.Var)
		return ok && symbolOf(v) == symbolOf(callee)
	})
}

// A nesting says where a function lies in a value: the keys that lead to it, outermost first.
type nesting []string

// anyItem is the key of every item of a list.
const anyItem = "[]"

func (n nesting) under(key string) nesting { return append(nesting{key}, n...) }
func (n nesting) inList() bool             { return len(n) > 0 && n[0] == anyItem }

// A flow follows one function through variables, lists, objects and the file's own
// functions. Each method reports whether every call that the function can get from
// there is guarded. Whatever a flow cannot follow may call it anywhere.
type flow struct {
	*analysis
	seen map[symbol]bool
	// far is set on a flow that goes on to the callers of callers, and notes there what it meets.
	far *Calls
}

func (a *analysis) newFlow() *flow {
	return &flow{analysis: a, seen: map[symbol]bool{}}
}

func (f *flow) function(fn js.INode, up ancestors) bool {
	if declared, ok := fn.(*js.FuncDecl); ok && declared.Name != nil {
		switch parent := up[len(up)-1].(type) {
		case *js.BlockStmt, *js.CaseClause:
			return f.variable(declared.Name, nil)
		case *js.ExportStmt:
			return !parent.Default && f.variable(declared.Name, nil)
		}
	}
	return f.value(fn, up, nil)
}

func (f *flow) variable(v *js.Var, at nesting) bool {
	return symbolOf(v).declared != nil && f.symbol(symbolOf(v), at)
}

func (f *flow) symbol(variable symbol, at nesting) bool {
	if f.seen[variable] {
		return true
	}
	f.seen[variable] = true
	for name, exported := range f.exported {
		if exported != variable {
			continue
		}
		if f.far == nil || name == "default" || len(at) > 0 {
			return false
		}
		f.far.Exports = append(f.far.Exports, name)
	}
	for node, up := range f.references.to(variable) {
		if !f.value(node, up, at) {
			return false
		}
	}
	return true
}

func (f *flow) binding(target js.IBinding, at nesting) bool {
	switch t := target.(type) {
	case *js.Var:
		return f.variable(t, at)
	case *js.BindingArray:
		return at.inList() && f.binding(t.Rest, at) && !slices.ContainsFunc(t.List, func(item js.BindingElement) bool {
			return !f.binding(item.Binding, at[1:])
		})
	case *js.BindingObject:
		return len(at) > 0 && t.Rest == nil && !slices.ContainsFunc(t.List, func(item js.BindingObjectItem) bool {
			return keyOf(item.Key) == at[0] && !f.binding(item.Value.Binding, at[1:])
		})
	}
	return true // nothing receives it
}

func keyOf(name *js.PropertyName) string {
	if name == nil {
		return ""
	}
	return unquote(name.Literal.Data)
}

func (f *flow) value(node js.INode, up ancestors, at nesting) bool {
	parent, outer := up.parent()
	if asksWhetherSet(parent, node) {
		return true
	}
	switch p := parent.(type) {
	case *js.CallExpr:
		if is(p.X, node) {
			return f.call(p, outer)
		}
		return f.argument(p, outer, argumentIndex(p, node), at)
	case *js.BindingElement:
		return f.binding(p.Binding, at)
	case *js.ForOfStmt:
		loop, ok := p.Init.(*js.VarDecl)
		return ok && at.inList() && f.binding(loop.List[0].Binding, at[1:])
	case *js.ArrayExpr:
		if !slices.ContainsFunc(p.List, func(item js.Element) bool { return item.Spread && is(item.Value, node) }) {
			at = at.under(anyItem)
		}
		return f.value(p, outer, at)
	case *js.Property:
		return f.property(p, outer, at)
	case *js.DotExpr, *js.IndexExpr:
		return f.member(parent, outer, at)
	case *js.CondExpr:
		return f.value(p, outer, at)
	case *js.BinaryExpr:
		return isLogical(p.Op) && f.value(p, outer, at)
	}
	return false
}

func (f *flow) call(call *js.CallExpr, up ancestors) bool {
	guard := guardOf(call, up)
	switch {
	case f.far == nil:
		return guard != nil
	case guard != nil:
		f.far.Dropped = true
		return dropsFailure(guard)
	}
	fn, outer := enclosingFunction(up)
	return fn != nil && f.function(fn, outer)
}

// asksWhetherSet reports whether parent tests a value and does not pass it on.
func asksWhetherSet(parent, node js.INode) bool {
	switch parent.(type) {
	case *js.UnaryExpr, *js.IfStmt, *js.CondExpr:
		return tests(parent, node)
	}
	return false
}

func (f *flow) property(p *js.Property, up ancestors, at nesting) bool {
	key := keyOf(p.Name)
	if m, ok := p.Value.(*js.MethodDecl); ok && !m.Get {
		key = keyOf(&m.Name.PropertyName)
	}
	object, up := up.parent()
	// Through `this`, the object's other methods can call it unseen.
	return key != "" && !contains(object, isThis) && f.value(object, up, at.under(key))
}

func isThis(node js.INode) bool {
	literal, ok := node.(*js.LiteralExpr)
	return ok && literal.TokenType == js.ThisToken
}

// member follows x.name and x[i], where x holds the function.
func (f *flow) member(access js.INode, up ancestors, at nesting) bool {
	_, token := member(access)
	name := string(token)
	parent, outer := up.parent()
	call, _ := parent.(*js.CallExpr)
	switch {
	case len(at) == 0:
		return (name == "call" || name == "apply") && f.value(access, up, at)
	case token == nil || name == at[0]:
		return f.value(access, up, at[1:])
	case !at.inList() || name == "length" || name == "push" || name == "unshift":
		return true
	case call == nil || !slices.Contains(iterators, name) || !f.parameter(argument(&call.Args, 0), 0, at[1:]):
		return false
	case name == "filter":
		return f.value(call, outer, at)
	case name == "find":
		return f.value(call, outer, at[1:])
	}
	return true
}

// argument follows the i-th argument of a call.
func (f *flow) argument(call *js.CallExpr, up ancestors, i int, at nesting) bool {
	object, name := member(call.X)
	if list, ok := object.(*js.Var); ok && (string(name) == "push" || string(name) == "unshift") {
		return i >= 0 && f.variable(list, at.under(anyItem))
	}
	return i >= 0 && f.parameter(bare(call.X), i, at) || f.definition(call.X) != nil && f.call(call, up)
}

// parameter follows the i-th parameter of a function.
func (f *flow) parameter(callee js.IExpr, i int, at nesting) bool {
	switch params := f.definition(callee); {
	case params == nil:
		return false
	case i < len(params.List):
		return f.binding(params.List[i].Binding, at)
	default:
		return params.Rest != nil && f.binding(params.Rest, at.under(anyItem))
	}
}

// definition returns the parameters of a function that the file defines, or nil.
func (f *flow) definition(callee js.IExpr) *js.Params {
	if v, ok := callee.(*js.Var); ok {
		callee = f.values[symbolOf(v)]
	}
	params, _ := function(callee)
	return params
}
