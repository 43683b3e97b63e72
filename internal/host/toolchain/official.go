package toolchain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const (
	officialMirror = "https://nodejs.org/dist"
	// muslMirror is where the Node.js project publishes builds for Alpine and its like.
	muslMirror     = "https://unofficial-builds.nodejs.org/download/release"
	maxNodeIndex   = 16 << 20
	maxNodeArchive = 512 << 20
)

var errChecksum = errors.New("does not match its published SHA-256 checksum")

// usesMusl reports whether this system's programs run on musl, where a Node built for glibc does not.
var usesMusl = sync.OnceValue(func() bool { return strings.Contains(head("/bin/sh"), "/ld-musl-") })

// officialNode installs a build from nodejs.org or NODEJS_ORG_MIRROR.
func (c *Cache) officialNode(ctx context.Context, need need) (*node, error) {
	mirror, system := officialMirror, nodeSystem(runtime.GOOS, runtime.GOARCH, usesMusl())
	if usesMusl() {
		mirror = muslMirror
	}
	mirror = strings.TrimRight(cmp.Or(os.Getenv("NODEJS_ORG_MIRROR"), mirror), "/")
	c.opts.Log.Info(fmt.Sprintf("%s; getting an official build", need))
	index, err := c.readURL(ctx, mirror+"/index.json")
	if err != nil {
		return nil, err
	}
	return firstThatInstalls(ctx, officialOffers(index, system), need, func(version string) (*node, error) {
		c.opts.Log.Info(fmt.Sprintf("Installing Node %s into the cache", version))
		return c.buildNode(ctx, version, func(tree string, _ *record) error {
			name := archiveName(version, system)
			archive := tree + "-" + name
			defer os.Remove(archive)
			if err := c.downloadChecked(ctx, mirror+"/v"+version, name, archive); err != nil {
				return err
			}
			if err := unpack(archive, tree); err != nil {
				return fmt.Errorf("cannot unpack %s: %w", name, err)
			}
			return nil
		})
	})
}

// officialOffers reads a mirror's index. Builds for musl come late or never, so only those that it lists count.
func officialOffers(index, system string) []offer {
	var offers []offer
	for _, release := range gjson.Parse(index).Array() {
		if strings.HasSuffix(system, "-musl") && !strings.Contains(release.Get("files").Raw, `"`+system+`"`) {
			continue
		}
		// lts is false, or the name of the release line.
		offers = append(offers, offer{version: strings.TrimPrefix(release.Get("version").Str, "v"), lts: release.Get("lts").Str != ""})
	}
	return offers
}

// nodeSystem names a system as Node's archives do.
func nodeSystem(goos, goarch string, musl bool) string {
	system := strings.Replace(goos, "windows", "win", 1) + "-" + cmp.Or(map[string]string{"amd64": "x64", "386": "x86", "arm": "armv7l"}[goarch], goarch)
	if musl {
		return system + "-musl"
	}
	return system
}

func archiveName(version, system string) string {
	if strings.HasPrefix(system, "win-") {
		return fmt.Sprintf("node-v%s-%s.zip", version, system)
	}
	return fmt.Sprintf("node-v%s-%s.tar.gz", version, system)
}

// downloadChecked saves a file of a release as dst if it matches the release's checksums.
func (c *Cache) downloadChecked(ctx context.Context, release, name, dst string) error {
	sums, err := c.readURL(ctx, release+"/SHASUMS256.txt")
	if err != nil {
		return err
	}
	var want string
	for line := range strings.Lines(sums) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == name {
			want = fields[0]
		}
	}
	if want == "" {
		return fmt.Errorf("no checksum is published for %s", name)
	}
	body, err := c.opts.NPM.Open(ctx, release+"/"+name)
	if err != nil {
		return err
	}
	defer body.Close()
	return fsx.WriteWith(dst, 0o644, func(w io.Writer) error {
		sum := sha256.New()
		if _, err := io.Copy(io.MultiWriter(w, sum), io.LimitReader(body, maxNodeArchive)); err != nil {
			return err
		}
		if !strings.EqualFold(hex.EncodeToString(sum.Sum(nil)), want) {
			return fmt.Errorf("%s %w", name, errChecksum)
		}
		return nil
	})
}

func (c *Cache) readURL(ctx context.Context, address string) (string, error) {
	body, err := c.opts.NPM.Open(ctx, address)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxNodeIndex))
	return string(data), err
}
