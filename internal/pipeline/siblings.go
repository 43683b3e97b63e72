package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

func (v *verifier) newResolver(released []*workspace.Member) *sibling.Resolver {
	return &sibling.Resolver{
		Released: released,
		Offline:  v.Offline,
		Open: func(ctx context.Context, member *workspace.Member) (*npm.Settings, string, error) {
			p := v.packings[member]
			if err := p.claim(ctx); err != nil {
				return nil, "", err
			}
			scratch, err := p.slot.Scratch()
			return p.npm, scratch, err
		},
		Pack: func(ctx context.Context, member *workspace.Member) (*pack.Tarball, []report.Finding, error) {
			p := v.packings[member]
			err := p.pack(ctx)
			return p.tarball, p.faults, err
		},
	}
}

// builtBefore returns the siblings that the package needs and that this run has reason to pack.
// Taking only those that are earlier in one order keeps a cycle from waiting for itself.
func (p *packing) builtBefore() (earlier []*packing) {
	v, w, self := p.v, p.member.Workspace, []*workspace.Member{p.member}
	if w == nil || p.config.Route == routeGit {
		return nil
	}
	order, _ := v.orders.Get(context.Background(), w, func() ([]*workspace.Member, error) { return workspace.Order(w.Members), nil })
	needs, installs := workspace.Reach(self, (*workspace.Member).Needs), workspace.Reach(self, (*workspace.Member).Installs)
	builds := func(m *workspace.Member) bool {
		settings, _ := v.configs.settings(m) // Its own packing may be reading its config just now.
		return m.Manifest != nil && !m.Manifest.Private && runsScripts(m, settings)
	}
	for _, m := range order[:slices.Index(order, p.member)] {
		if slices.Contains(needs, m) && (v.isSelected(m) || slices.Contains(installs, m) && builds(m)) {
			earlier = append(earlier, v.packings[m])
		}
	}
	return earlier
}

// noteUnpublished names, once for the run, the siblings that no registry has.
func (v *verifier) noteUnpublished() {
	var names []string
	for _, j := range v.selected() {
		for _, s := range j.siblings.Unpublished {
			if slices.Contains(v.resolver.Released, s.Member) && !s.Hidden {
				names = append(names, s.Member.Name+"@"+s.Member.Version)
			}
		}
	}
	if slices.Sort(names); len(names) > 0 && !v.Offline {
		v.note("Siblings that have to be published first were installed from their packed tarballs: %s.", strings.Join(slices.Compact(names), ", "))
	}
}
