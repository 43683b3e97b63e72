package smoke

import (
	"cmp"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// This file gathers what only a comparison of two releases looks at.

// Limits on what is kept of one step.
const (
	maxSeenItems = 30
	maxSeenText  = 20 << 10
)

// ofPi matches the files of Pi, npm and Git, which differ from run to run.
var ofPi = regexp.MustCompile(`^(~/(\.pi/agent|profile)/(npm|git|sessions|bin|(models|models-store|trust)\.json)|~/\.(npm|npm-global|cache)|\.git)$`)

// A witness remembers how the last step left the world.
type witness struct {
	seen     evidence.Seen
	states   map[string]sandbox.FileState
	contents map[string]string
}

func (p *Player) seeModelRequest(request model.Request) {
	if p.witness == nil {
		return
	}
	switch seen := &p.witness.seen; {
	case !request.Main && len(request.Messages) > 0:
		p.seeRequest("to the model", request.System+"\n"+request.Messages[len(request.Messages)-1].Text)
	case request.Main && seen.Tools == nil:
		seen.System, seen.Tools = p.home.Mask(request.System), map[string]string{}
		for _, tool := range request.Tools {
			seen.Tools[tool.Name] = p.home.Mask(tool.Description + "\n" + string(tool.Parameters))
		}
	}
}

func (p *Player) seeRequest(address, sent string) {
	if p.witness == nil {
		return
	}
	seen := &p.witness.seen
	if seen.Requests == nil {
		seen.Requests = map[string]string{}
	}
	if _, known := seen.Requests[address]; !known && len(seen.Requests) < maxSeenItems {
		seen.Requests[address] = p.keepable(sent)
	}
}

func (p *Player) seeCommands(commands []string) {
	if p.witness != nil {
		p.witness.seen.Commands = append(p.witness.seen.Commands, slicex.Map(commands, p.keepable)...)
	}
}

// takeSeen returns what has been seen since the last call, or nil if nothing is to be compared.
func (p *Player) takeSeen() *evidence.Seen {
	w, home := p.witness, p.home
	if w == nil {
		return nil
	}
	seen := w.seen
	if seen.Files, seen.Removed = p.changedFiles(); p.session != nil && p.scenario.Mode == scenario.TUI {
		seen.Screen = p.session.Screen()
		if p.showsSecret(strings.Split(seen.Screen, "\n")) {
			seen.Screen = hiddenScreen
		}
	}
	seen.Folders = []string{
		cmp.Or(home.PackageLink, home.Package), "${package}", home.Package, "${package}", home.Project, "${project}",
		home.Temp, "$TMPDIR", home.Bin, "$PATH", home.Dir, "~",
	}
	w.seen = evidence.Seen{ScreenBefore: seen.Screen}
	return &seen
}

// changedFiles leaves out a file that was written again with the same content.
func (p *Player) changedFiles() (changed map[string]string, removed []string) {
	w, now := p.witness, p.home.Files(ofPi)
	changed = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name] == w.states[name] || w.states != nil && len(changed) >= maxSeenItems {
			continue
		}
		content := p.readStart(name)
		if before, known := w.contents[name]; !known || before != content || now[name].Size != w.states[name].Size {
			changed[name], w.contents[name] = content, content
		}
	}
	for name := range w.states {
		if _, kept := now[name]; !kept && len(w.states)-len(now) <= maxSeenItems {
			removed = append(removed, name)
			delete(w.contents, name)
		}
	}
	w.states = now
	return changed, removed
}

// readStart returns the start of a file, or "" if it cannot be read.
func (p *Player) readStart(name string) string {
	var data []byte
	_ = p.within(p.path(name), func(root *os.Root, name string) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, 2*maxSeenText))
		return err
	})
	return p.keepable(string(data))
}

// keepable hides the secrets in a text before it cuts it, since a cut could leave a part of one.
func (p *Player) keepable(text string) string {
	text = p.home.Mask(text)
	return strings.ToValidUTF8(text[:min(len(text), maxSeenText)], "")
}
