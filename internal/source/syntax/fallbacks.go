package syntax

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// A fallback is an import that runs only after an attempt has failed.
type fallback struct {
	*Import
	attempt js.INode
}

// attemptBefore returns the body of the try, or the promise, whose failure a node handles, or nil.
func attemptBefore(node js.INode, up ancestors) js.INode {
	for i, parent := range slices.Backward(up) {
		if try, ok := parent.(*js.TryStmt); ok && node == js.INode(try.Catch) {
			return try.Body
		}
		if _, body := function(parent); body != nil {
			outer, _ := up[:i].parent()
			if call, ok := outer.(*js.CallExpr); ok && method(call) == "catch" {
				promise, _ := member(bare(call.X))
				return promise
			}
			return nil
		}
		node = parent
	}
	return nil
}

// linkFallbacks sets FallbackFor where the attempt calls nothing but imports. Other work can fail for other reasons.
func (a *analysis) linkFallbacks() {
	isImport := func(node js.INode) bool { return a.requests[node] != nil }
	for _, f := range a.fallbacks {
		var tried []*Import
		onlyImports := true
		walk(f.attempt, func(node js.INode, up ancestors) {
			switch node.(type) {
			case *js.CallExpr, *js.NewExpr, *js.ThrowStmt:
				if isImport(node) {
					tried = append(tried, a.requests[node])
				} else if !slices.ContainsFunc(up, isImport) {
					onlyImports = false
				}
			}
		})
		if onlyImports {
			f.FallbackFor = tried
		}
	}
}
