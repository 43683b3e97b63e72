package syntax

import "github.com/tdewolff/parse/v2/js"

// A binding is an imported name or, with no Name, a whole module.
type binding struct {
	Origin
	local string
	// picked says that the name was read from a module object, which is how code looks for a name that may be absent.
	picked bool
	// How the file treats the name: it checks for it; it would throw without it; it may cope without it.
	tested, needed, wanted bool
}

func (a *analysis) take(imp *Import, name, local string, line int) *binding {
	b := &binding{Origin: Origin{imp, name, line}, local: local, picked: imp.Kind != Static}
	a.taken = append(a.taken, b)
	return b
}

// findUses decides which of the names that are taken from modules the file relies on.
func (a *analysis) findUses(tree *js.AST) {
	// Modules go first, because what is done with them gives more names.
	a.eachReference(tree, func(b *binding, v *js.Var, up ancestors) {
		if b.Name == "" {
			a.useModule(b.Import, v, up)
		}
	})
	a.eachReference(tree, func(b *binding, v *js.Var, up ancestors) {
		if b.Name != "" {
			b.use(v, up)
		}
	})
	// One test covers every use of that name in the file.
	tested := map[Origin]bool{}
	for _, b := range a.taken {
		key := Origin{Import: b.Import, Name: b.Name}
		tested[key] = tested[key] || b.tested
	}
	for _, b := range a.taken {
		if (b.needed || b.wanted) && !tested[Origin{Import: b.Import, Name: b.Name}] {
			b.Import.Uses = append(b.Import.Uses, Use{Name: b.Name, Local: b.local, Line: b.Line, Doubtful: !b.needed})
		}
	}
}

func (a *analysis) eachReference(tree *js.AST, visit func(*binding, *js.Var, ancestors)) {
	if len(a.bindings) == 0 {
		return
	}
	walk(tree, func(node js.INode, up ancestors) {
		if v, ok := node.(*js.Var); ok && !declares(v, up) {
			if b := a.bindings[symbolOf(v)]; b != nil {
				visit(b, v, up)
			}
		}
	})
}

// useModule records what is done with an expression whose value is a module.
func (a *analysis) useModule(imp *Import, node js.INode, up ancestors) {
	parent, outer := up.parent()
	if object, name := member(parent); name != nil && is(object, node) {
		a.pick(imp, name, parent, outer)
		return
	}
	switch p := parent.(type) {
	case *js.BindingElement:
		a.bindModule(imp, p.Binding)
	case *js.BinaryExpr:
		if name, ok := bare(p.X).(*js.LiteralExpr); ok && p.Op == js.InToken {
			a.take(imp, unquote(name.Data), "", 0).tested = true
		}
	}
}

// pick records module.name.
func (a *analysis) pick(imp *Import, name []byte, node js.INode, up ancestors) {
	b := a.take(imp, string(name), string(name), a.lines.of(name))
	b.picked = true
	parent, _ := up.parent()
	if element, ok := parent.(*js.BindingElement); ok {
		if v, ok := element.Binding.(*js.Var); ok {
			b.local = string(v.Data)
			a.bindings[symbolOf(v)] = b
			return
		}
	}
	b.use(node, up)
}

// bindModule records a variable or a pattern that receives a module.
func (a *analysis) bindModule(imp *Import, target js.IBinding) {
	switch t := target.(type) {
	case *js.Var:
		a.bindings[symbolOf(t)] = &binding{Origin: Origin{Import: imp}}
	case *js.BindingObject:
		for _, item := range t.List {
			v, ok := item.Value.Binding.(*js.Var)
			if !ok || item.Key == nil || item.Key.Computed != nil {
				continue
			}
			line := a.lines.of(item.Key.Literal.Data)
			if line == 0 {
				line = a.lines.of(v.Data)
			}
			b := a.take(imp, unquote(item.Key.Literal.Data), string(v.Data), line)
			b.picked, b.tested = true, item.Value.Default != nil
			a.bindings[symbolOf(v)] = b
		}
	}
}

// use records one reference to the name.
func (b *binding) use(node js.INode, up ancestors) {
	parent, _ := up.parent()
	switch {
	case isFallback(parent, node):
	case tests(parent, node):
		b.tested = true
	case guarded(node, up):
		b.wanted = b.wanted || !b.picked
	case b.picked && !dereferences(parent, node):
		b.wanted = true
	default:
		b.needed = true
	}
}

// isFallback reports whether node is the last of some alternatives, which may be there for other versions.
func isFallback(parent, node js.INode) bool {
	p, ok := parent.(*js.BinaryExpr)
	return ok && (p.Op == js.OrToken || p.Op == js.NullishToken) && is(p.Y, node)
}

// tests reports whether parent asks if node has a value.
func tests(parent, node js.INode) bool {
	switch p := parent.(type) {
	case *js.UnaryExpr:
		return p.Op == js.TypeofToken || p.Op == js.NotToken
	case *js.DotExpr:
		return p.Optional
	case *js.IndexExpr:
		return p.Optional && is(p.X, node)
	case *js.CallExpr:
		v, _ := p.X.(*js.Var)
		return p.Optional && is(p.X, node) || v != nil && string(v.Data) == "Boolean"
	case *js.BinaryExpr:
		switch p.Op {
		case js.EqEqToken, js.EqEqEqToken, js.NotEqToken, js.NotEqEqToken:
			return isNothing(p.X) || isNothing(p.Y)
		case js.AndToken:
			return true
		}
	}
	return is(conditionOf(parent), node)
}

func isNothing(e js.IExpr) bool {
	switch n := bare(e).(type) {
	case *js.Var:
		return string(n.Data) == "undefined"
	case *js.LiteralExpr:
		return n.TokenType == js.NullToken
	case *js.UnaryExpr:
		return n.Op == js.VoidToken
	}
	return false
}

// dereferences reports whether parent throws when node is undefined.
func dereferences(parent, node js.INode) bool {
	switch p := parent.(type) {
	case *js.CallExpr:
		return is(p.X, node)
	case *js.NewExpr:
		return is(p.X, node)
	case *js.IndexExpr:
		return is(p.X, node)
	case *js.BinaryExpr:
		return p.Op == js.InstanceofToken && is(p.Y, node)
	case *js.DotExpr, *js.ClassDecl, *js.CommaExpr: // compilers call through (0, module.name)
		return true
	}
	return false
}
