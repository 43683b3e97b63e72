package pack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// Dir packs a folder with the packer that would publish it, lifecycle scripts
// included, and leaves no tarball in the checkout.
func Dir(ctx context.Context, dir string, options Options) (*Tarball, []report.Finding, error) {
	if Nested() {
		return nil, nil, errors.New("a pack script cannot pack again; call piverify from prepublishOnly instead")
	}
	manifest, findings, err := ReadManifest(dir)
	if manifest == nil {
		return nil, findings, err
	}
	options.Scratch = fsx.Real(options.Scratch)
	job := packing{Options: options, dir: fsx.Real(dir), manifest: manifest, output: filepath.Join(options.Scratch, "output")}
	if err := os.MkdirAll(job.output, 0o755); err != nil {
		return nil, nil, fmt.Errorf("cannot pack: %w; %s", err, diskFix)
	}
	defer func() { _ = fsx.RemoveAll(job.output) }()
	if publisher, found := publisherOf(job.dir); found {
		return job.asPublisher(ctx, publisher)
	}
	if options.Command != "" || options.Folder != "" {
		return job.custom(ctx)
	}
	return job.withPacker(ctx, job.dir, manifest)
}

// A packing is one call of Dir.
type packing struct {
	Options
	dir      string
	manifest *Manifest
	// output is the folder that packers are told to write to.
	output string
	// publisher is the tool that is publishing the package right now, if any.
	publisher *packer
}

// asPublisher packs as the surrounding publish is about to, whatever the project's files and the config say.
func (p packing) asPublisher(ctx context.Context, publisher packer) (*Tarball, []report.Finding, error) {
	usual, _ := detectPacker(p.dir, p.Root)
	unusual := usual.program != publisher.program || p.Command != "" || p.Folder != ""
	p.publisher, p.Command, p.Folder = &publisher, "", ""
	tarball, findings, err := p.withPacker(ctx, p.dir, p.manifest)
	if tarball == nil {
		return nil, findings, err
	}
	tarball.Publishing = true
	if unusual {
		tarball.Notes = append(tarball.Notes, fmt.Sprintf("packed with %s and not in the project's usual way, because `%s publish` is what is running", publisher.label(), publisher.program))
	}
	return tarball, findings, err
}

// withPacker packs folder, which is the package's own unless the config names another.
func (p packing) withPacker(ctx context.Context, folder string, manifest *Manifest) (*Tarball, []report.Finding, error) {
	if findings := manifest.identityFaults(); len(findings) > 0 {
		return nil, findings, nil
	}
	tool, err := p.choosePacker(folder, manifest)
	if err != nil {
		return nil, nil, err
	}
	spec := proc.Spec{Path: tool.program, Args: tool.args(p.output), Dir: folder}
	findings, err := p.run(ctx, tool.label(), spec)
	if tool.program == npmPacker.program && len(findings) > 0 && brokenWorkspace.MatchString(findings[0].Detail) {
		// npm does not start while any member's package.json is broken, which is no fault of this one.
		spec.Args = append(spec.Args, "--workspaces=false")
		findings, err = p.run(ctx, tool.label(), spec)
	}
	if findings != nil || err != nil {
		return nil, findings, err
	}
	written := archivesIn(p.output)
	if len(written) != 1 {
		return nil, nil, fmt.Errorf("%s ended well but wrote %d tarballs; set pack.command in piverify.yaml to the command that packs this package", tool.label(), len(written))
	}
	return p.collect(ctx, written[0], tool.program)
}

// run runs a packer or the author's command, and decides whose fault a failure is.
func (p packing) run(ctx context.Context, label string, spec proc.Spec) ([]report.Finding, error) {
	spec.Name, spec.Timeout = label, p.timeout()
	spec.Env = append(environment(p.Offline), "npm_config_pack_destination="+p.output, destinationVariable+"="+p.output)
	if p.Mark != "" {
		spec.Env = append(spec.Env, p.Mark)
	}
	result, err := proc.Run(ctx, spec)
	if err == nil && result.ExitCode == 0 {
		return nil, nil
	}
	return p.blame(ctx, spec, result, err)
}

func (p packing) collect(ctx context.Context, archive, packer string) (*Tarball, []report.Finding, error) {
	tarball, findings, err := adopt(ctx, archive, "the packed file", p.Options)
	if errors.Is(err, errNotPackage) {
		return nil, []report.Finding{report.PackFailed.Finding(
			fmt.Sprintf("What %s wrote cannot be installed: %v.", packer, err),
			"write a gzipped tar archive with package/package.json in it, as `npm pack` does.")}, nil
	}
	if tarball != nil {
		tarball.Packer = packer
	}
	return tarball, findings, err
}

// archivesIn lists the tarballs directly in dir, whose path may hold glob characters.
func archivesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && IsArchive(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
