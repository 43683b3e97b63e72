package inspect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// holdings are one package's part of what Pi has loaded. Paths are relative to the package.
type holdings struct {
	extensions []pi.Extension
	// resources are by kind. An extension's name is its path.
	resources map[string][]pi.Resource
	// broken are the extensions that failed to load.
	broken      []string
	diagnostics []pi.Diagnostic
	// found are the files that Pi meant to load, by kind.
	found map[string][]string
	// complete says that Pi's loader was read after a good start, so that what is absent here was not loaded.
	complete bool
}

// holdingsOf returns the part of a snapshot that lies in a package's folder.
func holdingsOf(snapshot *pi.Snapshot, dir string) *holdings {
	relative := func(path string) (string, bool) {
		rel, _ := filepath.Rel(dir, path)
		return filepath.ToSlash(rel), fsx.Within(dir, path)
	}
	h := &holdings{resources: map[string][]pi.Resource{}, found: map[string][]string{}}
	var ok bool
	for _, extension := range snapshot.Extensions {
		if extension.Path, ok = relative(extension.Path); ok {
			h.extensions = append(h.extensions, extension)
			h.resources[extensions] = append(h.resources[extensions], pi.Resource{Name: extension.Path, Path: extension.Path})
		}
	}
	for kind, resources := range map[string][]pi.Resource{skills: snapshot.Skills, prompts: snapshot.Prompts, themes: snapshot.Themes} {
		for _, resource := range resources {
			if resource.Path, ok = relative(resource.Path); ok {
				h.resources[kind] = append(h.resources[kind], resource)
			}
		}
	}
	for _, thrown := range snapshot.Errors {
		if file, ok := relative(thrown.Path); ok && !h.has(extensions, file) {
			h.broken = append(h.broken, file)
		}
	}
	for _, diagnostic := range snapshot.Diagnostics {
		if diagnostic.Path, ok = relative(diagnostic.Path); ok {
			if diagnostic.Winner, ok = relative(diagnostic.Winner); !ok {
				diagnostic.Winner = ""
			}
			h.diagnostics = append(h.diagnostics, diagnostic)
		}
	}
	for _, resolved := range snapshot.Resolved {
		if file, ok := relative(resolved.Path); ok && resolved.Enabled {
			h.found[resolved.Kind] = append(h.found[resolved.Kind], file)
		}
	}
	h.complete = len(snapshot.Resolved) > 0 || snapshot.Resolved != nil && len(h.resources) == 0
	return h
}

func (h *holdings) has(kind, file string) bool {
	return slices.ContainsFunc(h.resources[kind], func(resource pi.Resource) bool { return resource.Path == file })
}

// A claim is a name of some kind, and the file that takes it.
type claim struct{ kind, name, file string }

// claims lists every name that the package takes, including those that it lost to another file.
func (h *holdings) claims() []claim {
	var claims []claim
	for _, extension := range h.extensions {
		for _, tool := range extension.Tools {
			claims = append(claims, claim{"tools", tool.Name, extension.Path})
		}
		for _, group := range []struct {
			kind  string
			names []string
		}{
			{"commands", extension.Commands}, {"flags", extension.Flags}, {"shortcuts", extension.Shortcuts},
			{"hooks", extension.Hooks}, {"providers", extension.Providers},
		} {
			for _, name := range group.names {
				claims = append(claims, claim{group.kind, name, extension.Path})
			}
		}
	}
	for _, kind := range resourceKinds {
		for _, resource := range h.resources[kind] {
			claims = append(claims, claim{kind, resource.Name, resource.Path})
		}
	}
	for _, diagnostic := range h.diagnostics {
		if diagnostic.Type == "collision" {
			claims = append(claims, claim{diagnostic.Kind, diagnostic.Name, diagnostic.Path})
		}
	}
	return claims
}

// names returns the names of one of the [Kinds], sorted.
func (h *holdings) names(kind string) []string {
	names := []string{}
	for _, c := range h.claims() {
		if c.kind == kind {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (h *holdings) inventory() *report.Inventory {
	return &report.Inventory{
		Extensions: h.names(extensions), Tools: h.names("tools"), Commands: h.names("commands"),
		Skills: h.names(skills), Prompts: h.names(prompts), Themes: h.names(themes),
		Flags: h.names("flags"), Shortcuts: h.names("shortcuts"), Hooks: h.names("hooks"), Providers: h.names("providers"),
	}
}

func (h *holdings) tools() []Tool {
	var tools []Tool
	for _, extension := range h.extensions {
		for _, tool := range extension.Tools {
			tools = append(tools, Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func singular(kind string) string { return strings.TrimSuffix(kind, "s") }
