package observe

import (
	"cmp"
	"context"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/sandbox"
)

// Together loads packages in one Pi, for which all must be installed. The group has a member for each, in order.
func Together(ctx context.Context, installs []*sandbox.Install, timeout time.Duration) (evidence.Group, error) {
	var snapshot *pi.Snapshot
	o, err := new(process).run(ctx, installs, pi.Options{Mode: pi.RPC, Timeout: timeout}, func(p *process) (err error) {
		snapshot, err = p.Snapshot()
		return err
	})
	if err != nil {
		return evidence.Group{}, err
	}
	group := evidence.Group{Process: o.Process}
	group.Process.Purpose = evidence.ForGroup
	for i, install := range installs {
		loaded := loadedFrom(cmp.Or(snapshot, o.Snapshot, &pi.Snapshot{}), o.packages[i])
		group.Members = append(group.Members, evidence.Member{Name: install.Name, Target: install.Name, Claims: loaded.Claims})
	}
	return group, nil
}
