package toolchain

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// oldestSnapshotNode is the oldest Node that Pi has been seen to work under with a snapshot made here.
const oldestSnapshotNode = "24.0.0"

// snapshot returns a startup snapshot, kept in dir, for a Node that was built
// without one, as conda-forge's is. It is the snapshot that official builds
// embed, and saves each process a tenth of a second. The result is "" when the
// Node needs none or cannot make one, which costs only time.
func (c *Cache) snapshot(ctx context.Context, n *node, dir string) string {
	if compareVersions(n.Version, oldestSnapshotNode) < 0 {
		return ""
	}
	if build, err := c.probe(ctx, n.Path); err != nil || !build.LacksSnapshot {
		return ""
	}
	// Node trusts a snapshot blindly, so the name says which Node made it and what it must hold.
	prefix := filepath.Join(dir, "snapshot-"+identity(n.Path)+"-")
	nameOf := func(data []byte) string { return fmt.Sprintf("%s%08x", prefix, crc32.ChecksumIEEE(data)) }
	for _, file := range children(dir) {
		if !strings.HasPrefix(file, prefix) {
			continue
		}
		if data, err := os.ReadFile(file); err == nil && nameOf(data) == file {
			return file
		}
		_ = os.Remove(file)
	}
	data := n.buildSnapshot(ctx, dir)
	if data == nil || fsx.WriteFile(nameOf(data), data, 0o644) != nil {
		return ""
	}
	return nameOf(data)
}

// buildSnapshot returns a snapshot that this Node has started from, or nil.
func (n *node) buildSnapshot(ctx context.Context, dir string) []byte {
	scratch, err := os.MkdirTemp(dir, "building-")
	if err != nil {
		return nil
	}
	defer func() { _ = fsx.RemoveAll(scratch) }()
	file := filepath.Join(scratch, "snapshot")
	for _, args := range [][]string{{"--build-snapshot", "node:generate_default_snapshot"}, {"--eval", "0"}} {
		result, err := proc.Run(ctx, proc.Spec{
			Name: "Node to make its startup snapshot", Path: n.Path, Args: append([]string{"--snapshot-blob=" + file}, args...),
			Dir: scratch, Env: []string{"SystemRoot=" + os.Getenv("SystemRoot")}, Timeout: probeTimeout,
		})
		if err != nil || result.ExitCode != 0 {
			return nil
		}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	return data
}
