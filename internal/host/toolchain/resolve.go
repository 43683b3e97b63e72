package toolchain

import (
	"context"
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Resolve returns the releases that specs stand for, oldest first and without
// repeats. Each spec may be a list with commas. A spec that is malformed or
// matches nothing is a *report.InputError.
func (c *Cache) Resolve(ctx context.Context, specs []string) ([]Release, error) {
	var releases []Release
	for _, list := range specs {
		texts := strings.Split(list, ",")
		if isPath(list) && fsx.IsFile(expandHome(list)) {
			texts = []string{list}
		}
		for _, text := range texts {
			found, err := c.resolve(ctx, strings.TrimSpace(text))
			if err != nil {
				return nil, err
			}
			releases = append(releases, found...)
		}
	}
	return distinguish(ordered(releases)), nil
}

func (c *Cache) resolve(ctx context.Context, text string) ([]Release, error) {
	if isPath(text) {
		release, err := localRelease(ctx, text)
		return []Release{release}, err
	}
	text, bun, err := splitBun(text)
	if err != nil {
		return nil, err
	}
	releases, err := c.resolvePublished(ctx, text)
	for i := range releases {
		if bun != "" {
			releases[i] = releases[i].onBun(bun)
		}
	}
	return releases, err
}

func (c *Cache) resolvePublished(ctx context.Context, text string) ([]Release, error) {
	s, err := parseSpec(text)
	if err != nil {
		return nil, err
	}
	if s.form == formExact {
		// Offline, it is for Get to say that the version is missing.
		if _, cached := c.entry(kindPi, s.version).record(); cached || c.opts.Offline {
			return []Release{published(s.version)}, nil
		}
	}
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, err
	}
	versions := s.choose(cat)
	switch {
	case len(versions) > 0:
		return releasesOf(versions), nil
	case cat.stale != nil:
		return nil, fmt.Errorf("cannot look up Pi %s: %w", text, cat.stale)
	case c.opts.Offline:
		return nil, c.notCached(text)
	}
	return nil, s.unmatched(cat)
}

func (c *Cache) notCached(spec string) error {
	has := "no Pi"
	if versions := c.installed().versions(); len(versions) > 0 {
		has = strings.Join(versions, ", ")
	}
	return fmt.Errorf("the cache lacks Pi %s (it has %s): run once without --offline, or choose a cached version with --pi", spec, has)
}

// distinguish gives an executable a version of its own when another release
// has the same one, as reports tell runs apart by version.
func distinguish(releases []Release) []Release {
	seen := map[string]int{}
	for i, release := range releases {
		if n := seen[release.Version]; n > 0 {
			releases[i].Version = fmt.Sprintf("%s+local%d", release.Version, n)
		}
		seen[release.Version]++
	}
	return releases
}
