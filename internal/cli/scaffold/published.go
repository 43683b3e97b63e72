package scaffold

import (
	"context"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
)

// isPublished reports whether the package's registry has any release of it. One that does not answer counts as having none.
func isPublished(ctx context.Context, p *evidence.Package) bool {
	if p.FromGit || p.Manifest.Get("private").Bool() {
		return false
	}
	settings, err := npm.Load(ctx, p.Dir)
	if err == nil {
		_, err = settings.ForPublishing([]byte(p.Manifest)).Packument(ctx, p.Name)
	}
	return err == nil
}
