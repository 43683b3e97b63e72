package syntax

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

var (
	readers = regexp.MustCompile(`^((readFile|readdir|copyFile|cp)(Sync)?|createReadStream)$`)
	probers = regexp.MustCompile(`^(exists|pathExists|fileExists|access|l?stat)(Sync)?$`)
	writers = regexp.MustCompile(`^((writeFile|appendFile|mkdir|rm|unlink)(Sync)?|createWriteStream)$`)
	copiers = regexp.MustCompile(`^(copyFile|cp|rename)(Sync)?$`)
	// spawners take a program and a list of arguments; exec is Pi's.
	spawners = regexp.MustCompile(`^(spawn|execFile|exec)(Sync|Async)?$`)
)

// findAsset records a path that a node builds, and what a call does with one.
func (a *analysis) findAsset(node js.INode, up ancestors) {
	switch n := node.(type) {
	case *js.CallExpr:
		a.mention(n, up)
		a.fileCall(n, up)
	case *js.NewExpr:
		a.mention(n, up)
		if a.callee(n.X) == "Worker" {
			a.script(argument(n.Args, 0), n.Args, true)
		}
	case *js.TemplateExpr:
		a.mention(n, up)
	case *js.BinaryExpr:
		a.mention(n, up)
	}
}

// asset returns the record of the path that e evaluates to. Of a path whose end
// is unknown it records the folder, and exact is false.
func (a *analysis) asset(e js.IExpr) (asset *Asset, exact bool) {
	v := a.evaluate(e, maxDepth)
	if !v.rooted {
		return nil, false
	}
	if v.open {
		v.Rest = v.Rest[:strings.LastIndex(v.Rest, "/")+1]
	}
	if a.assets[v.Path] == nil {
		a.assets[v.Path] = &Asset{Path: v.Path}
		a.Assets = append(a.Assets, a.assets[v.Path])
	}
	asset = a.assets[v.Path]
	if asset.Line == 0 && v.Rest != "" {
		asset.Line = a.lines.first(e)
	}
	return asset, !v.open
}

func (a *analysis) mention(e js.IExpr, up ancestors) {
	asset, _ := a.asset(e)
	if asset == nil {
		return
	}
	if !asset.Read && guarded(e, up) {
		asset.Guarded = true
	}
	// Several paths in a list are places to look, and one of them will do.
	parent, _ := up.parent()
	if list, ok := parent.(*js.ArrayExpr); ok && a.allPaths(list) {
		asset.Optional = true
	}
}

func (a *analysis) allPaths(list *js.ArrayExpr) bool {
	return len(list.List) > 1 && !slices.ContainsFunc(list.List, func(item js.Element) bool {
		return !a.evaluate(item.Value, maxDepth).rooted
	})
}

func (a *analysis) fileCall(call *js.CallExpr, up ancestors) {
	name, first := a.callee(call.X), argument(&call.Args, 0)
	switch {
	case first == nil:
	case readers.MatchString(name):
		if asset, exact := a.asset(first); asset != nil {
			asset.Guarded = guarded(call, up) && (asset.Guarded || !asset.Read)
			asset.Read = asset.Read || exact
		}
	case probers.MatchString(name):
		if asset, _ := a.asset(first); asset != nil {
			asset.Optional = true
		}
	case writers.MatchString(name):
		a.made(first)
	case name == "fork":
		a.script(first, &call.Args, false)
	case spawners.MatchString(name) && a.isNode(first):
		a.script(a.mainScript(argument(&call.Args, 1)), &call.Args, false)
	}
	if copiers.MatchString(name) {
		a.made(argument(&call.Args, 1))
	}
}

func (a *analysis) made(e js.IExpr) {
	if asset, _ := a.asset(e); asset != nil {
		asset.Made = true
	}
}

func (a *analysis) isNode(program js.IExpr) bool {
	if v, ok := program.(*js.Var); ok {
		program = a.values[symbolOf(v)]
	}
	_, name := member(program)
	return string(name) == "execPath" || a.evaluate(program, maxDepth) == text("node")
}

var loaderFlag = regexp.MustCompile(`^(-r|--require|--import|--(experimental-)?loader)`)

// mainScript returns the script among Node's arguments, or nil when a loader may change how it runs.
func (a *analysis) mainScript(args js.IExpr) js.IExpr {
	if v, ok := args.(*js.Var); ok {
		args = a.values[symbolOf(v)]
	}
	list, ok := args.(*js.ArrayExpr)
	if !ok {
		return nil
	}
	for _, item := range list.List {
		v := a.evaluate(item.Value, maxDepth)
		if v.rooted {
			return item.Value
		}
		if !strings.HasPrefix(v.Rest, "-") || loaderFlag.MatchString(v.Rest) {
			break
		}
	}
	return nil
}

// script records a file that Node is asked to run, by a call with these arguments.
func (a *analysis) script(path js.IExpr, args *js.Args, worker bool) {
	asset, exact := a.asset(path)
	if asset == nil || !exact {
		return
	}
	asset.Read, asset.Script, asset.Worker = true, true, worker
	walk(args, func(node js.INode, _ ancestors) {
		if key, ok := node.(*js.PropertyName); ok {
			if slices.Contains([]string{"execArgv", "execPath", "NODE_OPTIONS", "NODE_PATH"}, unquote(key.Literal.Data)) {
				asset.Script = false
			}
		}
	})
}
