package verdict

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// defaultReasons hold for any entry point that did not run, whatever the cause.
var defaultReasons = map[string]string{
	evidence.Tools:      "no check or scenario ran it",
	evidence.Commands:   "no check or scenario ran it",
	evidence.Hooks:      "Pi did not call it in any check or scenario",
	evidence.Shortcuts:  "no check or scenario triggered it",
	evidence.Renderers:  "nothing that it renders was drawn",
	evidence.Flags:      "Pi was never started with it",
	evidence.Providers:  "none of its models was used",
	evidence.MCPServers: "it listed no tool",
}

// entryPoints returns all that the package registered on some Pi, sorted, and whether each ran on any.
func entryPoints(p *evidence.Package) (all []evidence.EntryPoint) {
	for _, r := range p.Runs {
		if r.Inventory() == nil {
			continue
		}
		for _, kind := range evidence.EntryPointKinds {
			for _, name := range r.Loaded.Names(kind) {
				all = evidence.AddEntryPoints(all, evidence.EntryPoint{Kind: kind, Name: name})
			}
		}
		all = evidence.AddEntryPoints(all, r.Coverage.EntryPoints...)
	}
	slices.SortFunc(all, func(a, b evidence.EntryPoint) int {
		return cmp.Or(cmp.Compare(slices.Index(evidence.EntryPointKinds, a.Kind), slices.Index(evidence.EntryPointKinds, b.Kind)), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// unreached lists what loaded on some Pi and ran on none, and the reasons.
func unreached(p *evidence.Package) (u report.Unreached) {
	lists := map[string]*[]string{
		evidence.Tools: &u.Tools, evidence.Commands: &u.Commands, evidence.Hooks: &u.Hooks, evidence.Shortcuts: &u.Shortcuts,
		evidence.Renderers: &u.Renderers, evidence.Flags: &u.Flags, evidence.Providers: &u.Providers, evidence.MCPServers: &u.MCPServers,
	}
	all := entryPoints(p)
	// A reason may be given for something that the probe does not watch.
	given := obstacles(p)
	for _, g := range given {
		all = evidence.AddEntryPoints(all, evidence.EntryPoint{Kind: g.Kind, Name: g.Name})
	}
	for _, e := range all {
		reason := ""
		if i := slices.IndexFunc(given, func(g evidence.Unreached) bool { return g.Kind == e.Kind && g.Name == e.Name }); i >= 0 {
			reason = given[i].Reason
		}
		if list := lists[e.Kind]; list != nil && !e.Ran {
			*list, reason = append(*list, e.Name), cmp.Or(reason, defaultReasons[e.Kind])
		}
		if reason != "" {
			u.Reasons = append(u.Reasons, report.UnreachedReason{Kind: e.Kind, Name: e.Name, Reason: reason, Ran: e.Ran})
		}
	}
	if u.Terminal = draws(p, all) && !slices.ContainsFunc(p.Runs, ranInTerminal); u.Terminal {
		u.Reasons = append(u.Reasons, report.UnreachedReason{Kind: "terminal", Reason: "no check or scenario ran in a terminal"})
	}
	u.Blockers, u.LeftOut = blockers(p), leftOut(p)
	return u
}

func draws(p *evidence.Package, all []evidence.EntryPoint) bool {
	return slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool { return r.Coverage.Draws }) ||
		slices.ContainsFunc(all, func(e evidence.EntryPoint) bool { return e.Kind == evidence.Renderers })
}

func ranInTerminal(r *evidence.Run) bool { return r.Coverage.Terminal }
