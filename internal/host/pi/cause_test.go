//go:build unix

package pi

import (
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/sandbox"
)

func TestAnErrorWithNoFrameOfThePackageShowsItsDependency(t *testing.T) {
	const frame = "at send (/store/node_modules/mux/index.js:4:2)"
	e := place(&sandbox.Home{Package: "/store/node_modules/pi-demo"}, thrown{Stack: "\n    at write (node:net:1:1)\n    " + frame}, evidence.Uncaught)
	if e.Detail != frame || e.Line != 0 {
		t.Errorf("got %+v", e)
	}
}

func TestAnErrorGetsItsRaiserCodeAndLine(t *testing.T) {
	home := &sandbox.Home{Package: "/store/node_modules/pi-demo", Project: "/box/project", Temp: "/box/tmp"}
	const (
		inPackage    = "\n    at handler (/store/node_modules/pi-demo/index.ts:7:3)"
		inDependency = "\n    at check (/store/node_modules/zod/index.js:1:1)"
		inPi         = "\n    at assertActive (file:///pi/dist/runner.js:9:9)"
		inNode       = "\n    at join (node:path:1:1)"
	)
	type cause struct {
		raiser        evidence.Raiser
		code, thrower string
		evaluated     bool
	}
	for name, c := range map[string]struct {
		thrown thrown
		want   cause
	}{
		"the engine":                 {thrown{Engine: true, Stack: inPackage}, cause{evidence.ByEngine, "", "handler", false}},
		"a built-in":                 {thrown{Engine: true, Stack: "\n    at JSON.parse (<anonymous>)" + inPackage}, cause{evidence.ByEngine, "", "JSON.parse", false}},
		"evaluated text":             {thrown{Engine: true, Stack: "\n    at evalmachine.<anonymous>:1:1" + inPackage}, cause{evidence.ByEngine, "", "", true}},
		"Node":                       {thrown{Code: "ERR_INVALID_ARG_TYPE", Stack: inNode + inPackage}, cause{evidence.ByEngine, "ERR_INVALID_ARG_TYPE", "join", false}},
		"an import":                  {thrown{Code: "MODULE_NOT_FOUND", Stack: inPi + inPackage}, cause{evidence.ByEngine, evidence.CodeNoModule, "assertActive", false}},
		"the package, with a code":   {thrown{Code: "ERR_NO_KEY", Stack: inPackage}, cause{evidence.ByPackage, "ERR_NO_KEY", "handler", false}},
		"the package, in Pi's words": {thrown{Message: "my ctx is stale", Stack: inPackage}, cause{evidence.ByPackage, "", "handler", false}},
		"a dependency":               {thrown{Stack: inDependency + inPackage}, cause{evidence.ByPackage, "", "check", false}},
		"Pi":                         {thrown{Message: "This extension ctx is stale", Stack: inPi + inPackage}, cause{evidence.ByPi, evidence.CodeStale, "assertActive", false}},
		"the system":                 {thrown{World: true, Code: "EPIPE", Stack: inNode, Site: inPackage}, cause{evidence.ByWorld, "EPIPE", "join", false}},
		"a child's crash":            {thrown{Output: "TypeError: no" + inPackage + "\n\nNode.js v26.10.0"}, cause{evidence.ByEngine, "", "handler", false}},
	} {
		t.Run(name, func(t *testing.T) {
			e := place(home, c.thrown, evidence.ToPi)
			if got := (cause{e.RaisedBy, e.Code, e.Thrower, e.Evaluated}); got != c.want || e.File != "index.ts" || e.Line != 7 {
				t.Errorf("got %+v at %s:%d, want %+v at index.ts:7", got, e.File, e.Line, c.want)
			}
		})
	}
}
