package explore

import (
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

var namedRoute = regexp.MustCompile(`(?:\b(?:url|path|pathname|route)\??\s*(?:[!=]==?\s*|\.startsWith\()|\.get\(|\bcase )["'](/[\w./-]*)["']`)

// ownRoutes asks a server that a use has opened for the routes that the code names.
func ownRoutes(e *explorer, res *result) []use {
	serves := slices.ContainsFunc(res.traces.Last().Open, func(h evidence.Handle) bool { return h.What == "a server" })
	if !serves || res.ended != evidence.Idle || !e.once("routes") {
		return nil
	}
	routes := slicex.AppendNew([]string{"/", "/missing"}, first(maxSamples, submatches(namedRoute, e.Texts))...)
	visits := slicex.Map(routes, func(route string) scenario.Step { return madeUp(scenario.Visit, route) })
	return []use{{subject: res.subject, round: choiceRound, steps: slices.Concat(res.again(), visits), answers: res.answers, variant: true, label: "the routes of its server"}}
}
