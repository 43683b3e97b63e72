package pi

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// A Snapshot is what Pi has loaded, from every source. Its paths are real paths.
type Snapshot struct {
	Extensions              []Extension
	Skills, Prompts, Themes []Resource
	// Errors are the extensions that failed to load, and the clashes between those that did.
	Errors      []thrown
	Diagnostics []Diagnostic
	// Resolved lists the files that Pi found before it tried to load them. The snapshot of an End has none.
	Resolved []Resolved
	// Partial, if set, is why Pi's loader could not be read. The snapshot then has only what
	// Pi's public API lists: tools, commands, skills, prompts and the extensions behind them.
	Partial string
}

// An Extension is a loaded extension and what it has registered.
type Extension struct {
	Path                                         string
	Tools                                        []Tool
	Commands, Flags, Shortcuts, Hooks, Providers []string
	VirtualModels, Renderers                     []string
	MCPServers                                   []MCPServer
}

// An MCPServer has listed its Tools, or else has a Failure.
type MCPServer struct {
	Name, Failure string
	Tools         []Tool
}

// A Tool is a tool as it was registered.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

// A Resource is a skill, a prompt or a theme.
type Resource struct{ Name, Path string }

// A Diagnostic is a remark of Pi's loader.
type Diagnostic struct {
	// Kind is extensions, skills, prompts or themes. Type is warning, error or collision.
	Kind, Type    string
	Message, Path string
	// Name is what two resources of a collision are called.
	Name string
}

// Resolved is a file of some Kind that Pi found, and whether a filter left it Enabled.
type Resolved struct {
	Kind, Path string
	Enabled    bool
}

// listed is an item from Pi's public API: a tool, or an extension's command, a skill or a prompt.
type listed struct {
	Tool
	Kind, Path string
}

// Snapshot returns what Pi has loaded by now.
func (s *Session) Snapshot() (*Snapshot, error) {
	const waitingFor = "Pi's inventory"
	var listing []listed
	if err := s.ask(waitingFor, "listing", nil, &listing); err != nil {
		return nil, err
	}
	listing = slices.DeleteFunc(listing, func(item listed) bool { return !filepath.IsAbs(item.Path) })
	var snapshot *Snapshot
	err := s.ask(waitingFor, "snapshot", nil, &snapshot)
	if _, refused := errors.AsType[*RefusedError](err); err != nil && !refused {
		return nil, err
	}
	if snapshot != nil && snapshot.covers(listing) && s.bound.fired() {
		return snapshot, nil
	}
	snapshot = fromListing(listing)
	s.note(func(seen *observed) { snapshot.Partial = cmp.Or(seen.broken, "it disagrees with Pi's public API") })
	return snapshot, nil
}

// covers cross-checks the loader, which is internal to Pi, against the public API.
func (s *Snapshot) covers(listing []listed) bool {
	paths := map[string]bool{}
	for _, extension := range s.Extensions {
		paths[extension.Path] = true
	}
	for _, resource := range slices.Concat(s.Skills, s.Prompts) {
		paths[resource.Path] = true
	}
	return !slices.ContainsFunc(listing, func(item listed) bool { return !paths[item.Path] })
}

func fromListing(listing []listed) *Snapshot {
	s := &Snapshot{}
	for _, item := range listing {
		switch item.Kind {
		case "skill":
			s.Skills = append(s.Skills, Resource{Name: strings.TrimPrefix(item.Name, "skill:"), Path: item.Path})
		case "prompt":
			s.Prompts = append(s.Prompts, Resource{Name: item.Name, Path: item.Path})
		case "tool":
			extension := s.extension(item.Path)
			extension.Tools = append(extension.Tools, item.Tool)
		default:
			extension := s.extension(item.Path)
			extension.Commands = append(extension.Commands, item.Name)
		}
	}
	return s
}

func (s *Snapshot) extension(path string) *Extension {
	i := slices.IndexFunc(s.Extensions, func(e Extension) bool { return e.Path == path })
	if i < 0 {
		i, s.Extensions = len(s.Extensions), append(s.Extensions, Extension{Path: path})
	}
	return &s.Extensions[i]
}
