package syntax

import (
	"regexp"
	"slices"

	"github.com/tdewolff/parse/v2/js"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/suggest"
)

// freeMark is the object that each undeclared name is made a member of, so that each use has a token of its own.
const freeMark = "__undeclared__"

// foreignCode matches a bundle that holds dependencies, and minified code. Those have branches for other hosts.
var foreignCode = regexp.MustCompile(`(?m)^\s*//(#region)? \S*node_modules/|__webpack_require__|\bdefine\.amd\b|[;,]function\(\w,\w\)\{|\}function \w{1,3}\(`)

// undeclared returns the first unguarded use of each name that neither the file nor a runtime declares.
func (a *analysis) undeclared(file string, code []byte) []Name {
	marks := map[string]string{}
	imported := importedNames(a.references.tree)
	for _, v := range a.references.tree.Undeclared {
		if name := symbolOf(v).name; name != "" && v.Uses > 0 && name[0] != '#' && !isRuntimeGlobal(name) && !slices.Contains(imported, name) {
			marks[name] = freeMark + "." + name
		}
	}
	if len(marks) == 0 || foreignCode.Match(code) {
		return nil
	}
	// The parser keeps one token for all uses of a variable, and misses a few kinds of declaration. esbuild's scopes are exact.
	marked, err := readStripped(file, code, marks)
	if err != nil {
		return nil
	}
	return marked.markedNames(code)
}

func importedNames(tree *js.AST) (names []string) {
	for _, statement := range tree.List {
		if s, ok := statement.(*js.ImportStmt); ok {
			names = append(names, string(s.Default))
			for _, alias := range s.List {
				names = append(names, string(alias.Binding))
			}
		}
	}
	return names
}

// markedName returns the token of an undeclared name, or nil for any other node.
func markedName(node js.INode) []byte {
	object, token := member(node)
	if v, ok := object.(*js.Var); ok && string(v.Data) == freeMark {
		return token
	}
	return nil
}

// testedName returns the undeclared name in `typeof name`, or "".
func testedName(node js.INode) string {
	if test, ok := node.(*js.UnaryExpr); ok && test.Op == js.TypeofToken {
		return string(markedName(bare(test.X)))
	}
	return ""
}

func (a *analysis) markedNames(code []byte) (names []Name) {
	known, elsewhere := map[string]bool{}, a.functionsRunElsewhere()
	isExempt := func(node js.INode) bool {
		condition := conditionOf(node)
		return elsewhere[node] || condition != nil && contains(condition, func(n js.INode) bool { return testedName(n) != "" })
	}
	walk(a.references.tree, func(node js.INode, up ancestors) {
		known[testedName(node)] = true
		token := markedName(node)
		switch name := string(token); {
		case token == nil:
		case !a.ESM && isAssigned(node, up): // Outside strict mode, this makes a global.
			known[name] = true
		case !guarded(node, up) && !slices.ContainsFunc(up, isExempt):
			meant, _ := suggest.Closest(name, namesInScope(up, code))
			eager := topLevel(up) && unconditional(up)
			names = append(names, Name{Name: name, Line: a.lines.of(token), Meant: meant, Handler: handlerOf(up), Eager: eager})
		}
	})
	names = slices.DeleteFunc(names, func(n Name) bool { return known[n.Name] })
	if slices.ContainsFunc(names, func(n Name) bool { return browserGlobal.MatchString(n.Name) }) {
		return nil // A page has whatever its other scripts define.
	}
	slices.SortStableFunc(names, func(x, y Name) int { return x.Line - y.Line })
	return slices.DeleteFunc(names, func(n Name) bool {
		seen := known[n.Name]
		known[n.Name] = true
		return seen
	})
}

// handlerOf returns the name in `register("name", …)` or `{name: "name", …}` around the function that a node is a plain part of, or "".
func handlerOf(up ancestors) string {
	fn, outer := enclosingFunction(up)
	if fn == nil || !unconditional(up[len(outer):]) {
		return ""
	}
	for _, node := range slices.Backward(outer) {
		var name js.IExpr
		switch n := node.(type) {
		case *js.BlockStmt:
			return ""
		case *js.CallExpr:
			name = argument(&n.Args, 0)
		case *js.ObjectExpr:
			name = slicex.First(n.List, func(p js.Property) bool { return keyOf(p.Name) == "name" }).Value
		}
		if literal, ok := name.(*js.LiteralExpr); ok {
			return unquote(literal.Data)
		}
	}
	return ""
}

func isAssigned(node js.INode, up ancestors) bool {
	switch parent, _ := up.parent(); p := parent.(type) {
	case *js.BinaryExpr:
		return p.Op == js.EqToken && is(p.X, node)
	case *js.ForInStmt:
		return is(p.Init, node)
	case *js.ForOfStmt:
		return is(p.Init, node)
	}
	return false
}

// sendsToPage matches the methods by which a browser's driver runs a function in the page.
var sendsToPage = regexp.MustCompile(`^(evaluate\w*|\$\$?eval|waitForFunction|addInitScript|execute(Async)?Script)$`)

// functionsRunElsewhere returns the functions that are sent to a page or turned into text, and so run in another scope.
func (a *analysis) functionsRunElsewhere() map[js.INode]bool {
	found := map[js.INode]bool{}
	add := func(e js.IExpr) {
		if v, ok := bare(e).(*js.Var); ok {
			e = a.values[symbolOf(v)]
		}
		if _, body := function(bare(e)); body != nil {
			found[bare(e)] = true
		}
	}
	walk(a.references.tree, func(node js.INode, _ ancestors) {
		if object, name := member(node); string(name) == "toString" {
			add(object)
		}
		switch n := node.(type) {
		case *js.TemplatePart:
			add(n.Expr)
		case *js.CallExpr:
			if callee := a.callee(n.X); callee == "String" || sendsToPage.MatchString(callee) {
				add(argument(&n.Args, 0))
				add(argument(&n.Args, 1))
			}
		}
	})
	return found
}

var (
	importClause = regexp.MustCompile(`(?m)^import\s([^"';]+)\sfrom\b`)
	identifier   = regexp.MustCompile(`[\w$]+`)
)

// namesInScope lists the nearest first. Imports come from the text, as one whose only use is misspelt has been erased.
func namesInScope(up ancestors, code []byte) (names []string) {
	for _, node := range slices.Backward(up) {
		if block, ok := node.(*js.BlockStmt); ok {
			for _, v := range block.Declared {
				names = append(names, string(v.Data))
			}
		}
	}
	for _, clause := range importClause.FindAllSubmatch(code, -1) {
		names = append(names, identifier.FindAllString(string(clause[1]), -1)...)
	}
	// A short word is near some global by chance.
	names = append(names, slicex.Filter(runtimeGlobals, func(name string) bool { return len(name) > 6 })...)
	return slices.DeleteFunc(names, func(name string) bool { return name == "as" || name == "type" })
}
