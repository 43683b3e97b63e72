package pack

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// A packer is a package manager's way to write a tarball into a folder.
type packer struct {
	program string
	// marks are the files that show that a project uses it.
	marks []string
	args  func(output string) []string
}

var npmPacker = packer{
	program: "npm",
	marks:   []string{"package-lock.json", "npm-shrinkwrap.json"},
	args: func(output string) []string {
		return []string{"pack", "--dry-run=false", "--loglevel=error", "--pack-destination", output}
	},
}

// packers is in order of precedence. A stray package-lock.json is the commonest
// leftover, and bun can write a yarn.lock beside its own.
var packers = []packer{
	{
		program: "pnpm",
		marks:   []string{"pnpm-workspace.yaml", "pnpm-lock.yaml"},
		args:    func(output string) []string { return []string{"pack", "--pack-destination", output} },
	},
	{
		program: "bun",
		marks:   []string{"bun.lock", "bun.lockb"},
		args:    func(output string) []string { return []string{"pm", "pack", "--destination", output} },
	},
	{
		program: "yarn",
		marks:   []string{"yarn.lock", ".yarnrc.yml"},
		// Yarn 2 and later keep --filename as another name for --out.
		args: func(output string) []string {
			return []string{"pack", "--filename", filepath.Join(output, "package.tgz")}
		},
	},
	npmPacker,
}

func isPacker(program string) bool {
	return slices.ContainsFunc(packers, func(p packer) bool { return p.program == program })
}

func (p packer) label() string {
	if p.program == "bun" {
		return "`bun pm pack`"
	}
	return "`" + p.program + " pack`"
}

// choosePacker returns the project's packer. When that is not installed and
// would change nothing in the manifest, npm stands in.
func (p packing) choosePacker(dir string, manifest *Manifest) (packer, error) {
	tool, evidence := detectPacker(dir, p.Root)
	if p.publisher != nil {
		tool, evidence = *p.publisher, "a publish under way with it"
	}
	if _, err := exec.LookPath(tool.program); err == nil {
		return tool, nil
	}
	if tool.program != npmPacker.program && needsOwnPacker(manifest, tool.program) {
		return tool, fmt.Errorf("this project packs with %[1]s (it has %[2]s), and %[1]s is not on PATH; install it, or set pack.command in piverify.yaml", tool.program, evidence)
	}
	if _, err := npm.Find(); err != nil {
		return tool, err
	}
	return npmPacker, nil
}

// detectPacker asks the monorepo's root, where there is one, and then the folder itself.
func detectPacker(dir, root string) (tool packer, evidence string) {
	places := []string{dir}
	if root != "" {
		places = []string{root, dir}
	}
	for _, place := range places {
		declared := declaredPacker(place)
		if i := slices.IndexFunc(packers, func(p packer) bool { return p.program == declared }); i >= 0 {
			return packers[i], "named it in package.json"
		}
		for _, candidate := range packers {
			for _, mark := range candidate.marks {
				if fsx.Exists(filepath.Join(place, mark)) {
					return candidate, mark
				}
			}
		}
	}
	return npmPacker, ""
}

func declaredPacker(dir string) string {
	manifest, _, _ := ReadManifest(dir)
	if manifest == nil {
		return ""
	}
	for _, field := range gjson.GetManyBytes(manifest.Raw, "packageManager", "devEngines.packageManager.name", "devEngines.packageManager.0.name") {
		if name, _, _ := strings.Cut(field.Str, "@"); name != "" {
			return name
		}
	}
	return ""
}

var rewrittenSpec = regexp.MustCompile(`^(workspace|catalog|jsr):`)

// needsOwnPacker reports whether npm would pack something else than program does.
func needsOwnPacker(m *Manifest, program string) bool {
	for _, specs := range []map[string]string{m.Dependencies, m.PeerDependencies, m.OptionalDependencies, m.DevDependencies} {
		if slices.ContainsFunc(slices.Collect(maps.Values(specs)), rewrittenSpec.MatchString) {
			return true
		}
	}
	for key := range gjson.GetBytes(m.Raw, "publishConfig").Map() {
		if !slices.Contains([]string{"access", "registry", "tag", "provenance"}, key) {
			return true
		}
	}
	calls := func(script string) bool { return strings.Contains(script, program) }
	return m.RunsScripts() && slices.ContainsFunc(slices.Collect(maps.Values(m.Scripts)), calls)
}
