package registry

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/host/npm"
)

// downloadsAtOnce bounds the requests of Prefetch.
const downloadsAtOnce = 8

// npmRegistry starts the addresses that npm sends to the configured registry instead, which is this server.
const npmRegistry = "https://registry.npmjs.org/"

var tarballAddress = regexp.MustCompile(`^https?://[^?#]+(?:\.tgz|\.tar\.gz|\.tar)(?:\?.*)?$`)

// Prefetch puts into an install's own cache the tarballs that the releases name by address. npm would
// ask for those past this server, and so with no login. After a failure it does, and says what is wrong.
func (s *Server) Prefetch(ctx context.Context, into npm.Cache) {
	addresses := map[string]string{}
	for _, r := range s.releases {
		maps.Copy(addresses, r.tarballs)
	}
	var downloads sync.WaitGroup
	places := make(chan struct{}, downloadsAtOnce)
	for _, address := range slices.Sorted(maps.Keys(addresses)) {
		if !tarballAddress.MatchString(address) || strings.HasPrefix(address, npmRegistry) {
			continue
		}
		places <- struct{}{}
		downloads.Go(func() {
			defer func() { <-places }()
			if file, err := s.download(ctx, "", address, addresses[address]); err == nil {
				_, _ = into.Add(address, file)
				_ = file.Close()
			}
		})
	}
	downloads.Wait()
}
