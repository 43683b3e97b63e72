package pi

import (
	"path/filepath"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// Loaded returns the part of a snapshot that lies in a package's folder.
func (s *Snapshot) Loaded(dir string) *evidence.Loaded {
	relative := func(path string) (file string, inside bool) {
		rel, _ := filepath.Rel(dir, path)
		return filepath.ToSlash(rel), fsx.Within(dir, path)
	}
	l := &evidence.Loaded{Found: map[string][]string{}, Partial: s.Partial}
	claim := func(kind, file string, names ...string) {
		for _, name := range names {
			l.Claims = append(l.Claims, evidence.Claim{Kind: kind, Name: name, File: file})
		}
	}
	for _, extension := range s.Extensions {
		file, inside := relative(extension.Path)
		if !inside {
			continue
		}
		claim(evidence.Extensions, file, file)
		for _, tool := range extension.Tools {
			claim(evidence.Tools, file, tool.Name)
			l.Tools = append(l.Tools, evidence.Tool{Name: tool.Name, Description: tool.Description, File: file, Parameters: tool.Parameters})
		}
		claim(evidence.Commands, file, extension.Commands...)
		claim(evidence.Flags, file, extension.Flags...)
		claim(evidence.Shortcuts, file, extension.Shortcuts...)
		claim(evidence.Hooks, file, extension.Hooks...)
		claim(evidence.Providers, file, extension.Providers...)
		claim(evidence.VirtualModels, file, extension.VirtualModels...)
		claim(evidence.Renderers, file, extension.Renderers...)
		for _, server := range extension.MCPServers {
			claim(evidence.MCPServers, file, server.Name)
			for _, tool := range server.Tools {
				claim(evidence.MCPTools, file, tool.Name)
				l.MCPTools = append(l.MCPTools, evidence.Tool{Name: tool.Name, File: file, Parameters: tool.Parameters})
			}
			if server.Failure != "" {
				l.Unstarted = append(l.Unstarted, evidence.Unreached{Kind: evidence.MCPServers, Name: server.Name, Reason: server.Failure})
			}
		}
	}
	claimResources := func(kind string, resources []Resource) {
		for _, resource := range resources {
			if file, inside := relative(resource.Path); inside {
				claim(kind, file, resource.Name)
			}
		}
	}
	claimResources(evidence.Skills, s.Skills)
	claimResources(evidence.Prompts, s.Prompts)
	claimResources(evidence.Themes, s.Themes)
	l.Complete = len(s.Resolved) > 0 || s.Resolved != nil && len(l.Claims) == 0
	for _, failure := range s.Errors {
		if file, inside := relative(failure.Path); inside && !l.Has(evidence.Extensions, file) {
			l.Broken = append(l.Broken, file)
		}
	}
	for _, d := range s.Diagnostics {
		file, inside := relative(d.Path)
		if !inside {
			continue
		}
		remark := evidence.Remark{Kind: d.Kind, File: file, Message: d.Message}
		if d.Type == "collision" {
			remark.Collision = d.Name
			l.Claims = append(l.Claims, evidence.Claim{Kind: d.Kind, Name: d.Name, File: file, Lost: true})
		}
		l.Remarks = append(l.Remarks, remark)
	}
	for _, resolved := range s.Resolved {
		if file, inside := relative(resolved.Path); inside && resolved.Enabled {
			l.Found[resolved.Kind] = append(l.Found[resolved.Kind], file)
		}
	}
	return l
}
