package syntax

import (
	"path"
	"regexp"
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// A WindowsFault is code that works on other systems and cannot on Windows.
type WindowsFault struct {
	Kind WindowsKind
	Line int
	// Program is the one that needs a shell.
	Program string `json:",omitempty"`
}

// A WindowsKind says why Windows refuses something.
type WindowsKind string

// The kinds of WindowsFault.
const (
	NeedsShell  WindowsKind = "shell"    // a batch file is started with no shell
	ImportsPath WindowsKind = "import"   // import() is given an absolute path, whose drive Node takes for a scheme
	URLPathname WindowsKind = "pathname" // a file URL's pathname, such as /C:/x, is taken for a path
)

var (
	// batchProgram matches the programs that Windows has as batch files: those that npm installs, and any that is named as one.
	batchProgram = regexp.MustCompile(`(?i)^(pi|npm|npx|pnpm|pnpx|yarn|corepack|tsc|tsx|eslint|prettier)$|node_modules/\.bin/[^/]+$|\.(cmd|bat)$`)
	// platformTest matches the names and texts by which code tells systems apart.
	platformTest      = regexp.MustCompile(`^(platform|(?i:is_?(win(dows|32)?|mac(os)?|darwin|linux|posix|unix))|["'](win32|Windows_NT)["'])$`)
	startWithoutShell = []string{"spawn", "spawnSync", "execFile", "execFileSync"}
)

// findWindowsFault records a node that is one, or that tests the platform.
func (a *analysis) findWindowsFault(node js.INode, up ancestors) {
	switch n := node.(type) {
	case *js.Var:
		a.TestsPlatform = a.TestsPlatform || platformTest.Match(n.Data)
	case *js.LiteralExpr:
		a.TestsPlatform = a.TestsPlatform || platformTest.Match(n.Data)
	case *js.DotExpr:
		object, name := member(n)
		a.TestsPlatform = a.TestsPlatform || string(name) == "platform"
		if string(name) == "pathname" && a.isOwnLocation(object) && !a.readsOnlyText(n, up) {
			a.Windows = append(a.Windows, WindowsFault{Kind: URLPathname, Line: a.lines.of(name)})
		}
	case *js.CallExpr:
		if imp := a.request(n); imp != nil && imp.Kind == Dynamic && a.isAbsolutePath(argument(&n.Args, 0), maxDepth) {
			a.Windows = append(a.Windows, WindowsFault{Kind: ImportsPath, Line: a.callLine(n)})
		} else if program := a.programWithoutShell(n); program != "" {
			a.Windows = append(a.Windows, WindowsFault{Kind: NeedsShell, Line: a.callLine(n), Program: program})
		}
	}
}

func (a *analysis) isOwnLocation(e js.IExpr) bool {
	v := a.evaluate(e, maxDepth)
	return v.rooted && v.Base.Import == nil
}

// readsOnlyText reports whether a pathname is tested, rewritten or imported, none of which asks the disk for it.
func (a *analysis) readsOnlyText(pathname js.INode, up ancestors) bool {
	switch parent, _ := up.parent(); p := parent.(type) {
	case *js.DotExpr:
		return true
	case *js.BinaryExpr:
		return p.Op != js.AddToken && !assigns(p.Op) && !isLogical(p.Op)
	case *js.CallExpr:
		imp := a.request(p)
		return imp != nil && imp.Kind == Dynamic || slices.Contains([]string{"basename", "extname"}, a.callee(p.X)) && is(argument(&p.Args, 0), pathname)
	}
	return false
}

// isAbsolutePath reports whether an expression surely gives an absolute path, and no URL.
func (a *analysis) isAbsolutePath(e js.IExpr, depth int) bool {
	if depth--; depth < 0 {
		return false
	}
	switch n := bare(e).(type) {
	case *js.Var:
		return symbolOf(n).name == "__dirname" || a.isAbsolutePath(a.values[symbolOf(n)], depth)
	case *js.DotExpr:
		object, name := member(n)
		_, meta := object.(*js.ImportMetaExpr)
		return string(name) == "cwd" || meta && string(name) == "dirname"
	case *js.BinaryExpr:
		return n.Op == js.AddToken && a.isAbsolutePath(n.X, depth)
	case *js.TemplateExpr:
		return len(n.List) > 0 && string(n.List[0].Value) == "`${" && a.isAbsolutePath(n.List[0].Expr, depth)
	case *js.CallExpr:
		object, _ := member(n.X)
		owner, _ := object.(*js.Var)
		switch a.callee(n.X) {
		case "fileURLToPath", "cwd", "homedir", "tmpdir", "getAgentDir":
			return true
		case "resolve":
			return owner != nil && (string(owner.Data) == "path" || string(owner.Data) == "require") || a.importedFrom(n.X, "path")
		case "join", "dirname":
			return a.isAbsolutePath(argument(&n.Args, 0), depth)
		}
	}
	return false
}

// importedFrom reports whether a variable is a name of one of Node's modules.
func (a *analysis) importedFrom(e js.IExpr, module string) bool {
	v, _ := bare(e).(*js.Var)
	return v != nil && a.bindings[symbolOf(v)] != nil && isNodeModule(a.bindings[symbolOf(v)].Import, module)
}

func isNodeModule(imp *Import, module string) bool {
	return imp.Specifier == module || imp.Specifier == "node:"+module
}

// programWithoutShell returns the batch file that a call surely starts with no shell, or "".
func (a *analysis) programWithoutShell(call *js.CallExpr) string {
	object, _ := member(bare(call.X))
	owner, _ := object.(*js.Var)
	byPi := method(call) == "exec" && owner != nil && string(owner.Data) == "pi"
	if !byPi && (!a.isSpawner(call.X) || a.mayAskForShell(call)) {
		return ""
	}
	program := a.behindVariable(argument(&call.Args, 0))
	// Most users leave a setting such as process.env.PI_BIN unset, and get its default.
	if choice, ok := program.(*js.BinaryExpr); ok && isFallback(choice, bare(choice.Y)) {
		program = choice.Y
	}
	if v := a.evaluate(program, maxDepth); v.known && !v.open && batchProgram.MatchString(v.Rest) {
		return path.Base(v.Rest)
	}
	return ""
}

// behindVariable returns the value of a variable that has a known one, and any other expression as it is.
func (a *analysis) behindVariable(e js.IExpr) js.IExpr {
	if v, isVar := e.(*js.Var); isVar && a.values[symbolOf(v)] != nil {
		return a.values[symbolOf(v)]
	}
	return e
}

// isSpawner reports whether an expression is one of child_process's functions that use no shell. Those of libraries find batch files.
func (a *analysis) isSpawner(e js.IExpr) bool {
	if v, isVar := bare(e).(*js.Var); isVar {
		if made, isCall := a.values[symbolOf(v)].(*js.CallExpr); isCall && a.callee(made.X) == "promisify" {
			e = argument(&made.Args, 0)
		}
	}
	if e == nil || !slices.Contains(startWithoutShell, a.callee(e)) {
		return false
	}
	object, _ := member(bare(e))
	owner, _ := object.(*js.Var)
	// A default import has no binding, and goes by its usual names.
	return a.importedFrom(e, "child_process") || owner != nil &&
		(a.importedFrom(owner, "child_process") || slices.Contains([]string{"cp", "childProcess", "child_process"}, symbolOf(owner).name))
}

// mayAskForShell reports whether a call's options have `shell`, or cannot be read.
func (a *analysis) mayAskForShell(call *js.CallExpr) bool {
	for i := 1; i < len(call.Args.List); i++ {
		given := a.behindVariable(argument(&call.Args, i))
		options, isObject := given.(*js.ObjectExpr)
		if _, callback := function(given); !isObject && i > 1 && callback == nil || given == nil {
			return true
		}
		if isObject && slices.ContainsFunc(options.List, func(p js.Property) bool {
			literal, _ := p.Value.(*js.LiteralExpr)
			return p.Spread || keyOf(p.Name) == "shell" && (literal == nil || literal.TokenType != js.FalseToken)
		}) {
			return true
		}
	}
	return false
}
