package evidence

import (
	"encoding/json"
	"slices"

	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/report"
)

// The kinds of thing that a package gives Pi.
const (
	Extensions    = "extensions"
	Skills        = "skills"
	Prompts       = "prompts"
	Themes        = "themes"
	Tools         = "tools"
	Commands      = "commands"
	Flags         = "flags"
	Shortcuts     = "shortcuts"
	Hooks         = "hooks"
	Providers     = "providers"
	VirtualModels = "virtualModels"
	MCPServers    = "mcpServers"
	MCPTools      = "mcpTools"
	// A renderer's name is its type of message and then its role, as in "note message". As an entry point, a tool's counts too: "greet renderResult".
	Renderers = "renderers"
)

var (
	// ResourceKinds are the keys of the "pi" object, and the conventional folders. Extensions register the other kinds.
	ResourceKinds = host.Folders
	// InventoryKinds are all the kinds, in the order of a report.
	InventoryKinds = []string{Extensions, Tools, Commands, Skills, Prompts, Themes, Flags, Shortcuts, Hooks, Renderers, Providers, VirtualModels, MCPServers, MCPTools}
)

// Loaded is one package's part of what Pi has loaded.
type Loaded struct {
	// Claims lists every name that the package takes, including those that it lost to another file.
	Claims []Claim
	Tools  []Tool
	// MCPTools are those of its MCP servers. Unstarted says why a server has none.
	MCPTools  []Tool      `json:",omitempty"`
	Unstarted []Unreached `json:",omitempty"`
	// Models are those of its providers, each as PROVIDER/MODEL.
	Models []string `json:",omitempty"`
	// Broken are the extensions that failed to load.
	Broken  []string
	Remarks []Remark
	// Found has the files that Pi meant to load, by kind.
	Found map[string][]string
	// Complete says that Pi's loader was read after a good start, so that what is absent here was not loaded.
	Complete bool
	// Partial, if set, is why the loader could not be read. The claims are then only those that Pi lists publicly.
	Partial string
}

// A Claim is a name of some kind, and the file that takes it. An extension's name is its path.
type Claim struct {
	Kind, Name, File string
	// Lost says that Pi dropped the file, because another had the name first.
	Lost bool
}

// A Tool is a tool as it was registered.
type Tool struct {
	Name, Description, File string
	Parameters              json.RawMessage `json:",omitempty"`
}

// A Remark is what Pi's loader said of a file.
type Remark struct {
	Kind, File, Message string
	// Collision is the name that another file had first, if that is the matter.
	Collision string
}

// Of returns the claims of one kind that Pi granted.
func (l *Loaded) Of(kind string) []Claim {
	return slices.DeleteFunc(slices.Clone(l.Claims), func(c Claim) bool { return c.Kind != kind || c.Lost })
}

// Has reports whether Pi loaded a file as a resource of that kind.
func (l *Loaded) Has(kind, file string) bool {
	return slices.ContainsFunc(l.Claims, func(c Claim) bool { return c.Kind == kind && c.File == file && !c.Lost })
}

// Empty reports whether Pi neither loaded anything of the package nor failed to.
func (l *Loaded) Empty() bool {
	return len(l.Broken) == 0 && !slices.ContainsFunc(l.Claims, func(c Claim) bool { return !c.Lost })
}

// Names returns the names of one kind, sorted.
func (l *Loaded) Names(kind string) []string {
	names := []string{}
	for _, c := range l.Claims {
		if c.Kind == kind {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Inventory returns what Pi loaded as a report lists it, or nil if Pi did not start.
func (i *Inspection) Inventory() *report.Inventory {
	if !i.Started || i.Loaded == nil {
		return nil
	}
	names := i.Loaded.Names
	return &report.Inventory{
		Extensions: names(Extensions), Tools: names(Tools), Commands: names(Commands), Skills: names(Skills), Prompts: names(Prompts),
		Themes: names(Themes), Flags: names(Flags), Shortcuts: names(Shortcuts), Hooks: names(Hooks), Providers: names(Providers),
		Renderers: names(Renderers), VirtualModels: names(VirtualModels), MCPServers: names(MCPServers), MCPTools: names(MCPTools),
	}
}
