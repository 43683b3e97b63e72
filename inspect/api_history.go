package inspect

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/piapi"
	"github.com/piverify/piverify/sandbox"
)

// An apiHistory sets what was found on one Pi beside the API of the other releases.
type apiHistory struct {
	*APIChecker
	runtime sandbox.Runtime
}

// describe adds what the running Pi and other releases say of each member. With an error, it returns all without the latter.
func (h apiHistory) describe(ctx context.Context, found []apiuse.Mismatch) ([]evidence.Mismatch, error) {
	if len(found) == 0 {
		return nil, nil
	}
	host, err := pi.HostOf(ctx, h.runtime)
	if err != nil {
		return nil, err
	}
	described := make([]evidence.Mismatch, len(found))
	for i, m := range found {
		members, listed := host.Members[m.Owner]
		described[i] = evidence.Mismatch{Mismatch: m, Listed: listed, Live: slices.Contains(members, m.Member)}
	}
	// An index may need a download, so each is read only where it can change a finding.
	if slices.ContainsFunc(found, func(m apiuse.Mismatch) bool { return m.Kind.IsOfMember() }) {
		oldest, err := h.indexAt(ctx, slices.MinFunc)
		if err != nil {
			return described, err
		}
		for i, m := range found {
			described[i].Removed = oldest.HasByAnyName(m.Use)
		}
	}
	if slices.ContainsFunc(found, func(m apiuse.Mismatch) bool { return m.Kind == apiuse.NoMember && !m.Throws && !m.Hidden }) {
		newest, err := h.indexAt(ctx, slices.MaxFunc)
		if err != nil {
			return described, err
		}
		for i, m := range found {
			described[i].Optional = newest[m.Owner][m.Member]
		}
	}
	return described, nil
}

// need searches the releases up to this Pi for the first that has all the uses.
func (h apiHistory) need(ctx context.Context, uses []apiuse.Use) (*apiuse.Need, error) {
	if len(uses) == 0 {
		return nil, nil
	}
	versions, err := h.versions(ctx)
	if err != nil {
		return nil, err
	}
	return piapi.FindNeed(versions, uses, func(version string) (piapi.Index, error) { return h.index(ctx, version) })
}

// versions returns the releases up to this Pi, oldest first.
func (h apiHistory) versions(ctx context.Context) ([]string, error) {
	versions, err := h.cache.KnownVersions(ctx, h.version())
	if err != nil {
		return nil, err
	}
	versions = slices.DeleteFunc(versions, func(version string) bool { return evidence.ComparePi(version, h.version()) >= 0 })
	return append(versions, h.version()), nil
}

// version returns this Pi's version without a label such as +bun.
func (h apiHistory) version() string {
	version, _, _ := strings.Cut(h.runtime.Version, "+")
	return version
}

// indexAt returns the index of the release that pick chooses.
func (h apiHistory) indexAt(ctx context.Context, pick func([]string, func(a, b string) int) string) (piapi.Index, error) {
	versions, err := h.cache.KnownVersions(ctx, h.version())
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	return h.index(ctx, pick(versions, evidence.ComparePi))
}

func (h apiHistory) index(ctx context.Context, version string) (index piapi.Index, err error) {
	data, err := h.cache.APIIndex(ctx, version, piapi.Revision(), func(packageDir string) (data []byte, err error) {
		err = h.withCompiler(ctx, h.runtime, func(compiler piapi.Compiler) error {
			built, err := compiler.Index(ctx, packageDir)
			data, _ = json.Marshal(built)
			return err
		})
		return data, err
	})
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &index)
	return index, err
}
