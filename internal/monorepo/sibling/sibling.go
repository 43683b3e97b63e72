// Package sibling decides which copy of each monorepo sibling a package's users
// will get.
package sibling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// A Resolver resolves the siblings of the packages of one run. It is safe for concurrent use.
type Resolver struct {
	// Open returns the settings that reach a member's registry, and an empty folder to download into.
	Open func(context.Context, *workspace.Member) (settings *npm.Settings, scratch string, err error)
	// Pack returns a member's tarball. It is called for each dependent, and must pack only once.
	Pack func(context.Context, *workspace.Member) (*pack.Tarball, []report.Finding, error)
	// Released lists the members that are taken to be published along with each other.
	Released []*workspace.Member
	// Offline takes every sibling for unpublished, since no registry can say.
	Offline bool

	packuments memo.Map[*workspace.Member, *npm.Packument]
	copies     memo.Map[*workspace.Member, *publishedCopy]
}

// A Set is what one package needs from its siblings.
type Set struct {
	// Unpublished holds the siblings to serve, each after those that it needs.
	Unpublished []Sibling
	// Seen describes the siblings whose state is worth telling.
	Seen  []evidence.Sibling
	Notes []string
}

// Blocked reports whether a sibling makes an install pointless.
func (s Set) Blocked() bool { return slices.ContainsFunc(s.Seen, evidence.Sibling.Blocks) }

// SameFiles reports whether two sets serve siblings with the same files.
func (s Set) SameFiles(other Set) bool {
	return slices.EqualFunc(s.Unpublished, other.Unpublished, func(a, b Sibling) bool { return SameFiles(a.Tarball, b.Tarball) })
}

// A Sibling is a member with its tarball.
type Sibling struct {
	Member  *workspace.Member
	Tarball *pack.Tarball
	// Hidden says that it may be published, since the registry shows it only to those who are logged in.
	Hidden bool
}

// Resolve follows the packed manifest's dependencies through the member's monorepo.
func (r *Resolver) Resolve(ctx context.Context, m *workspace.Member, tarball *pack.Tarball) (Set, error) {
	w := walk{Resolver: r, owner: m, seen: map[*workspace.Member]bool{m: true}}
	if m.Workspace == nil || tarball.Commit != "" {
		return w.set, nil
	}
	err := w.manifest(ctx, tarball.Manifest, nil)
	return w.set, err
}

type walk struct {
	*Resolver
	owner *workspace.Member
	seen  map[*workspace.Member]bool
	set   Set
}

func (w *walk) manifest(ctx context.Context, manifest *pack.Manifest, parent *need) error {
	for _, n := range needsOf(manifest, w.owner.Workspace) {
		n.parent = parent
		if err := w.need(ctx, &n); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) need(ctx context.Context, n *need) error {
	versions := n.versions
	if versions == "latest" {
		versions = "*"
	}
	wanted, err := npm.ParseRange(versions)
	switch {
	case err != nil || w.seen[n.member]:
		return nil //nolint:nilerr // A path, a URL or a protocol is no sibling's tarball, and other rules judge it.
	case n.member.Manifest.Private:
		return w.private(ctx, n)
	case !wanted.Contains(n.member.Version):
		w.note("%s@%s comes from the registry: the monorepo has %s", n.member.Name, n.versions, n.member.Version)
		return nil
	}
	w.seen[n.member] = true
	local, findings, err := w.Pack(ctx, n.member)
	if err != nil {
		return fmt.Errorf("cannot pack the sibling %s: %w", n.member.Name, err)
	}
	if local == nil {
		var causes []string
		for _, f := range findings {
			causes = append(causes, strings.TrimSpace(f.Message+"\n"+f.Detail))
		}
		w.record(n, evidence.Unpackable, n.member.Version, strings.Join(causes, "\n"))
		return nil
	}
	if local.Commit != "" {
		return nil // it ships by Git, so a registry has only what it has now
	}
	return w.choose(ctx, n, local)
}

// choose gives users the published copy where there is one, and else the packed one.
func (w *walk) choose(ctx context.Context, n *need, local *pack.Tarball) error {
	published, err := w.published(ctx, n.member, local)
	hidden := errors.Is(err, npm.ErrHidden)
	if err != nil && !hidden {
		return fmt.Errorf("cannot tell whether the sibling %s is published: %w", n.member.Name, err)
	}
	if published != nil {
		if len(published.differences) > 0 {
			w.record(n, evidence.Changed, n.member.Version, excerpt.Of(strings.Join(published.differences, "\n"), detailLines))
		}
		return w.manifest(ctx, published.manifest, n)
	}
	if err := w.manifest(ctx, local.Manifest, n); err != nil {
		return err
	}
	w.set.Unpublished = append(w.set.Unpublished, Sibling{Member: n.member, Tarball: local, Hidden: hidden})
	switch {
	case w.Offline:
		w.note("used the packed %s@%s: offline, it cannot be compared with what is published", n.member.Name, n.member.Version)
	case hidden:
		w.note("used the packed %s@%s, and could not compare it with what is published: %v", n.member.Name, n.member.Version, err)
	case slices.Contains(w.Released, n.member):
	case w.isPublishedElsewhere(ctx, n.member, local):
		w.note("used the packed %s@%s: the registry in its publishConfig has that version, and the one that npm installs from does not", n.member.Name, n.member.Version)
	default:
		w.record(n, evidence.Unpublished, n.member.Version, "")
	}
	return nil
}

// isPublishedElsewhere takes a registry that cannot be asked for one that lacks the version: the install does not need it.
func (w *walk) isPublishedElsewhere(ctx context.Context, m *workspace.Member, local *pack.Tarball) bool {
	if !gjson.GetBytes(local.Manifest.Raw, "publishConfig").Exists() {
		return false
	}
	published, _ := w.IsPublished(ctx, m, local)
	return published
}

func (w *walk) private(ctx context.Context, n *need) error {
	if !n.required() {
		return nil
	}
	w.seen[n.member] = true
	packument, err := w.packument(ctx, n.member, n.member.Manifest)
	if err != nil {
		return fmt.Errorf("cannot tell whether the sibling %s is published: %w", n.member.Name, err)
	}
	if version, found := packument.Pick(n.versions); found {
		w.record(n, evidence.Shadowed, version.Version, "")
	} else {
		w.record(n, evidence.Private, n.member.Version, "")
	}
	return nil
}

// detailLines is how many differences from a published sibling are kept.
const detailLines = 12

// record describes a sibling, with the line in the checkout that leads to it.
func (w *walk) record(n *need, state evidence.SiblingState, version, detail string) {
	s := evidence.Sibling{Name: n.member.Name, Version: version, Target: n.member.Alone(), State: state, Detail: detail}
	if n.parent != nil {
		s.Through = n.parent.member.Name
	}
	if first := n.first(); w.owner.Manifest != nil {
		s.Line = w.owner.Manifest.Line(first.field, first.key)
	}
	w.set.Seen = append(w.set.Seen, s)
}

func (w *walk) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.set.Notes, note) {
		w.set.Notes = append(w.set.Notes, note)
	}
}
