package syntax

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// maxDepth bounds evaluation, which constants that refer to each other would make endless.
const maxDepth = 16

// A value is what is known of a string or URL without running the code.
type value struct {
	Path
	known bool
	// rooted says that it starts at Path.Base; otherwise Path.Rest is plain text.
	rooted bool
	// open says that unknown text follows.
	open bool
}

func text(s string) value   { return value{Path: Path{Rest: s}, known: true} }
func nearby(s string) value { return value{Path: Path{Rest: s}, known: true, rooted: true} }

// plus returns v followed by next.
func (v value) plus(next value) value {
	switch {
	case !v.known || v.open:
	case !next.known || next.rooted:
		v.open = true
	default:
		v.Rest, v.open = v.Rest+next.Rest, next.open
	}
	return v
}

func (a *analysis) evaluate(e js.IExpr, depth int) value {
	if depth--; depth < 0 {
		return value{}
	}
	switch n := bare(e).(type) {
	case *js.LiteralExpr:
		if n.TokenType == js.StringToken {
			return text(string(n.Data[1 : len(n.Data)-1]))
		}
	case *js.Var:
		return a.variable(symbolOf(n), depth)
	case *js.TemplateExpr:
		return a.template(n, depth)
	case *js.BinaryExpr:
		return a.binary(n, depth)
	case *js.DotExpr:
		return a.property(n, depth)
	case *js.NewExpr:
		if a.callee(n.X) == "URL" {
			return a.url(n.Args, depth)
		}
	case *js.CallExpr:
		return a.call(n, depth)
	}
	return value{}
}

func (a *analysis) variable(s symbol, depth int) value {
	if b := a.bindings[s]; b != nil && b.Name != "" && strings.HasPrefix(b.Import.Specifier, ".") {
		return value{Path: Path{Base: Origin{Import: b.Import, Name: b.Name}}, known: true, rooted: true}
	}
	switch s.name {
	case "__filename":
		return nearby("")
	case "__dirname":
		return nearby("/..")
	}
	// A function that only returns a path is as good as a constant.
	if params, body := function(a.values[s]); body != nil && len(params.List) == 0 && len(body.List) == 1 {
		if result, ok := body.List[0].(*js.ReturnStmt); ok {
			return a.evaluate(result.Value, depth)
		}
	}
	return a.evaluate(a.values[s], depth)
}

func (a *analysis) binary(n *js.BinaryExpr, depth int) value {
	left := a.evaluate(n.X, depth)
	switch {
	case n.Op == js.AddToken && left.known:
		return left.plus(a.evaluate(n.Y, depth))
	case isLogical(n.Op) && n.Op != js.AndToken && left.rooted && left.Base.Import == nil:
		return left // import.meta.dirname ?? …
	}
	return value{}
}

func (a *analysis) template(n *js.TemplateExpr, depth int) value {
	if n.Tag != nil {
		return value{}
	}
	v := text("")
	for _, part := range n.List {
		v = v.plus(text(string(part.Value[1 : len(part.Value)-len("${")])))
		if next := a.evaluate(part.Expr, depth); v == text("") {
			v = next
		} else {
			v = v.plus(next)
		}
	}
	return v.plus(text(string(n.Tail[1 : len(n.Tail)-1])))
}

func (a *analysis) property(n *js.DotExpr, depth int) value {
	object, name := member(n)
	_, meta := object.(*js.ImportMetaExpr)
	switch name := string(name); {
	case meta && (name == "url" || name == "filename"):
		return nearby("")
	case meta && (name == "dirname" || name == "dir"):
		return nearby("/..")
	case name == "href" || name == "pathname":
		return a.evaluate(object, depth)
	}
	return value{}
}

func (a *analysis) url(args *js.Args, depth int) value {
	target := a.evaluate(argument(args, 0), depth)
	if argument(args, 1) == nil {
		return target
	}
	base := a.evaluate(argument(args, 1), depth)
	if !base.rooted || strings.HasPrefix(target.Rest, "/") || strings.Contains(target.Rest, ":") {
		return value{}
	}
	if !strings.HasSuffix(base.Rest, "/") {
		base = base.plus(text("/../"))
	}
	if strings.HasSuffix(target.Rest, ".") {
		target = target.plus(text("/"))
	}
	return base.plus(target)
}

func (a *analysis) call(n *js.CallExpr, depth int) value {
	switch a.callee(n.X) {
	case "fileURLToPath", "pathToFileURL", "normalize", "realpathSync":
		return a.evaluate(argument(&n.Args, 0), depth)
	case "toString":
		object, _ := member(n.X)
		return a.evaluate(object, depth)
	case "dirname":
		if v := a.evaluate(argument(&n.Args, 0), depth); v.rooted {
			return v.plus(text("/.."))
		}
	case "join", "resolve":
		return a.join(n, depth)
	default:
		if v, ok := n.X.(*js.Var); ok && len(n.Args.List) == 0 {
			return a.variable(symbolOf(v), depth)
		}
	}
	return value{}
}

func (a *analysis) join(n *js.CallExpr, depth int) value {
	v := a.evaluate(argument(&n.Args, 0), depth)
	if !v.rooted {
		if imp := a.request(n); imp != nil && strings.HasPrefix(v.Rest, ".") {
			return nearby("/../").plus(v) // require.resolve("./worker.js")
		}
		return value{}
	}
	for i := 1; i < len(n.Args.List); i++ {
		v = v.plus(text("/")).plus(a.evaluate(argument(&n.Args, i), depth))
	}
	return v
}
