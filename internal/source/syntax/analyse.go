package syntax

import (
	"cmp"

	"github.com/tdewolff/parse/v2/js"
)

// An analysis is the state of reading one file.
type analysis struct {
	*Module
	lines      *lineIndex
	references *references
	// values holds what variables were declared with, unless they are assigned again.
	values map[symbol]js.IExpr
	// bindings holds the variables that stand for an imported module or name.
	bindings map[symbol]*binding
	// taken lists every name taken from a module, in order.
	taken  []*binding
	assets map[Path]*Asset
	// exported maps exported names to their variables.
	exported map[string]symbol
	// passedOnWhole lists the imports of `export * as name from`.
	passedOnWhole []*Import
	lazy          []lazyImport
	// requests holds the import that each call makes.
	requests  map[js.INode]*Import
	fallbacks []fallback
}

// analyse makes a pass for each layer of facts, as a use may precede its declaration.
func analyse(tree *js.AST, lines *lineIndex) *analysis {
	a := &analysis{
		Module:     &Module{Exports: map[string]*Origin{}, Paths: map[string]Path{}, Catches: map[string][]int{}},
		lines:      lines,
		references: &references{tree: tree},
		requests:   map[js.INode]*Import{},
		values:     map[symbol]js.IExpr{},
		bindings:   map[symbol]*binding{},
		assets:     map[Path]*Asset{},
		exported:   map[string]symbol{},
	}
	for _, statement := range tree.List {
		switch s := statement.(type) {
		case *js.ImportStmt:
			a.ESM = true
			a.importStatement(s)
		case *js.ExportStmt:
			a.ESM = true
			a.exportStatement(s, &tree.Scope)
		}
	}
	a.findValues(tree)
	walk(tree, func(node js.INode, up ancestors) {
		a.findImport(node, up)
		a.findAsset(node, up)
		a.findInstall(node)
		a.findGlobal(node)
	})
	a.findUses(tree)
	walk(tree, a.findWindowsFault)
	a.findGuardedClosures()
	a.linkFallbacks()
	a.describeExports()
	return a
}

func (a *analysis) static(specifier []byte) *Import {
	imp := &Import{Specifier: unquote(specifier), Kind: Static, Line: a.lines.of(specifier), AtLoad: true, Eager: true}
	a.Imports = append(a.Imports, imp)
	return imp
}

func (a *analysis) importStatement(s *js.ImportStmt) {
	imp := a.static(s.Module)
	imp.Attributes = s.Attributes != nil
	for _, alias := range s.List {
		local := string(alias.Binding)
		switch name := cmp.Or(unquote(alias.Name), local); name {
		case "", "default":
		case "*":
			a.bindings[symbol{name: local}] = &binding{Origin: Origin{Import: imp}}
		default:
			a.bindings[symbol{name: local}] = a.take(imp, name, local, a.lines.of(alias.Binding))
		}
	}
}

func (a *analysis) exportStatement(s *js.ExportStmt, scope *js.Scope) {
	switch declaration := s.Decl.(type) {
	case *js.VarDecl:
		for _, element := range declaration.List {
			walk(element.Binding, func(node js.INode, _ ancestors) {
				if v, ok := node.(*js.Var); ok {
					a.exported[string(v.Data)] = symbolOf(v)
				}
			})
		}
	case *js.FuncDecl:
		a.exportVariable(declaration.Name)
	case *js.ClassDecl:
		a.exportVariable(declaration.Name)
	}
	if s.Module != nil {
		a.reexport(s)
		return
	}
	for _, alias := range s.List {
		local := cmp.Or(string(alias.Name), string(alias.Binding))
		a.exported[unquote(alias.Binding)] = lookup(scope, local)
	}
}

func (a *analysis) exportVariable(v *js.Var) {
	if v != nil {
		a.exported[string(v.Data)] = symbolOf(v)
	}
}

func lookup(scope *js.Scope, name string) symbol {
	for _, v := range scope.Declared {
		if string(v.Data) == name {
			return symbolOf(v)
		}
	}
	return symbol{name: name}
}

func (a *analysis) reexport(s *js.ExportStmt) {
	imp := a.static(s.Module)
	for _, alias := range s.List {
		exported := unquote(alias.Binding)
		switch name := cmp.Or(unquote(alias.Name), exported); {
		case exported == "*":
			a.Stars = append(a.Stars, imp)
		case name == "*":
			a.Exports[exported], a.passedOnWhole = nil, append(a.passedOnWhole, imp)
		case name == "default":
			a.Exports[exported] = nil
		default:
			a.Exports[exported] = &Origin{Import: imp, Name: name, Line: a.lines.of(alias.Binding)}
		}
	}
}

func (a *analysis) describeExports() {
	for name, variable := range a.exported {
		a.Exports[name] = nil
		if b := a.bindings[variable]; b != nil && b.Name != "" && !b.tested {
			a.Exports[name] = &b.Origin
		}
		if v := a.variable(variable, maxDepth); v.rooted && !v.open {
			a.Paths[name] = v.Path
		}
	}
}

func (a *analysis) findValues(tree *js.AST) {
	var assigned []symbol
	walk(tree, func(node js.INode, up ancestors) {
		switch n := node.(type) {
		case *js.BindingElement:
			if v, ok := n.Binding.(*js.Var); ok && n.Default != nil {
				if _, declared := up[len(up)-1].(*js.VarDecl); declared {
					a.values[symbolOf(v)] = bare(n.Default)
				}
			}
		case *js.FuncDecl:
			if n.Name != nil {
				a.values[symbolOf(n.Name)] = n
			}
		case *js.BinaryExpr:
			if v, ok := n.X.(*js.Var); ok && assigns(n.Op) {
				assigned = append(assigned, symbolOf(v))
			}
		}
	})
	for _, variable := range assigned {
		delete(a.values, variable)
	}
}

func assigns(op js.TokenType) bool {
	return op == js.EqToken || op == js.AddEqToken || op == js.OrEqToken || op == js.NullishEqToken
}

// callee returns the name of what is called, seeing through import aliases and objects.
func (a *analysis) callee(e js.IExpr) string {
	e = bare(e)
	if comma, ok := e.(*js.CommaExpr); ok { // compilers write (0, fs.readFileSync)(…)
		e = comma.List[len(comma.List)-1]
	}
	if v, ok := e.(*js.Var); ok {
		if b := a.bindings[symbolOf(v)]; b != nil && b.Name != "" {
			return b.Name
		}
		return string(v.Data)
	}
	_, name := member(e)
	return string(name)
}
