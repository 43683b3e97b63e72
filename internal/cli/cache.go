package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/sandbox"
)

func (a *app) cacheCommand() *cobra.Command {
	var format textOrJSON
	command := &cobra.Command{
		Use: "cache", Short: "Show or clean the cache of Pi and Node", Args: cobra.NoArgs,
		Long: "cache lists the Pi and Node installs that piverify keeps. PIVERIFY_CACHE moves them.",
		RunE: func(*cobra.Command, []string) error { return a.showCache(format.json) },
	}
	format.register(command)
	command.AddCommand(&cobra.Command{
		Use: "clean", Short: "Remove every Pi, Node and sandbox that no run is using", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.cleanCache(command.Context()) },
	}, &cobra.Command{
		Use: "dir", Short: "Print the cache's folder", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := toolchain.DefaultDir()
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, dir)
			}
			return err
		},
	})
	return command
}

// cacheListing is the JSON of piverify cache.
type cacheListing struct {
	Dir       string           `json:"dir"`
	Items     []toolchain.Item `json:"items"`
	Sandboxes folder           `json:"sandboxes"`
}

type folder struct {
	Dir  string `json:"dir"`
	Size int64  `json:"size"`
}

// sandboxes describes the slots, which hold the packages' transpile caches. Without a fit temp folder there are none.
func sandboxes() folder {
	dir, err := sandbox.Root()
	if err != nil {
		return folder{}
	}
	return folder{Dir: dir, Size: toolchain.TreeSize(dir)}
}

func (a *app) showCache(asJSON bool) error {
	cache, err := toolchain.Open(toolchain.Options{})
	if err != nil {
		return err
	}
	listing := cacheListing{Dir: cache.Dir(), Items: append([]toolchain.Item{}, cache.List()...), Sandboxes: sandboxes()}
	if asJSON {
		return render.JSON(a.stdout, listing)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s in %s\n", megabytes(sizeOf(listing.Items)), listing.Dir)
	for _, item := range listing.Items {
		state := strings.TrimSuffix("last used "+item.LastUsed.Format(time.DateOnly)+", "+render.Plain(item.Problem), ", ")
		fmt.Fprintf(table, "  %s\t%s\t%s\n", item, megabytes(item.Size), state)
	}
	if len(listing.Items) == 0 {
		fmt.Fprintln(table, "  no Pi or Node is cached")
	}
	if listing.Sandboxes.Size > 0 {
		fmt.Fprintf(table, "%s of transpile caches and sandboxes in %s\n", megabytes(listing.Sandboxes.Size), listing.Sandboxes.Dir)
	}
	return table.Flush()
}

func (a *app) cleanCache(ctx context.Context) error {
	cache, err := toolchain.Open(toolchain.Options{})
	if err != nil {
		return err
	}
	removed, inUse, err := cache.Clean()
	freed := sizeOf(removed)
	if before := sandboxes(); before.Dir != "" {
		err = errors.Join(err, sandbox.Clean(ctx))
		freed += max(0, before.Size-sandboxes().Size)
	}
	for _, item := range removed {
		fmt.Fprintf(a.stdout, "removed %s\n", item)
	}
	for _, item := range inUse {
		fmt.Fprintf(a.stdout, "kept %s, which a run is using\n", item)
	}
	fmt.Fprintf(a.stdout, "freed %s\n", megabytes(freed))
	if err != nil {
		return fmt.Errorf("cannot clean all of the cache: %w", err)
	}
	return nil
}

func sizeOf(items []toolchain.Item) (size int64) {
	for _, item := range items {
		size += item.Size
	}
	return size
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
