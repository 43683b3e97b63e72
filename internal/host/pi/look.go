package pi

import (
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/sandbox"
)

// A Look is what has happened since the last one, beside events and errors, and how Pi is now.
type Look struct {
	// Working says that Pi still has work in hand, Open that a component waits for keys, and Held that a turn is held back.
	Working, Open, Held bool
	// OtherModel says that the scripted model is not selected.
	OtherModel bool
	Effects    evidence.Effects
	Entered    []evidence.Claim
	Running    evidence.Claim
	Handles    []evidence.Handle
	// Commands are the lines of the programs that the package has started.
	Commands []string `json:",omitempty"`
}

// sited is what the probe adds to a Look with a stack in the place of each line.
type sited struct {
	OpenedAt string
	Written  []struct {
		evidence.Write
		Site string
	}
	Wanted []struct {
		evidence.Want
		Site string
	}
	Lasting []struct {
		evidence.Handle
		Site string
	}
}

// Look asks Pi how it is. What is known without Pi is returned with an error too.
func (s *Session) Look() (Look, error) {
	var told struct {
		Look
		sited
	}
	var err error
	if s.options.Mode != Print || s.options.Hold {
		err = s.ask("Pi to answer", "look", nil, &told)
	}
	s.addSited(&told.Look, told.sited)
	s.addKnown(&told.Look)
	s.tellStrayText()
	return told.Look, err
}

func (s *Session) addSited(look *Look, told sited) {
	home := s.options.Home
	placeOf := func(stack string) evidence.Place {
		e := place(home, thrown{Site: stack}, "")
		return evidence.Place{File: e.File, Line: e.Line}
	}
	look.Effects.Opened = placeOf(told.OpenedAt)
	for _, w := range told.Written {
		if w.Place, w.Path = placeOf(w.Site), nameInHome(home, w.Path); w.Path != "" {
			look.Effects.Writes = append(look.Effects.Writes, w.Write)
		}
	}
	for _, w := range told.Wanted {
		if w.Places = placesIn(home, w.Site); w.IsPath() {
			w.Name = nameInHome(home, w.Name)
		} else if w.Kind == evidence.WantsProgram {
			_, err := exec.LookPath(w.Name)
			w.Found = err == nil
		}
		if w.Name != "" {
			look.Effects.Wants = append(look.Effects.Wants, w.Want)
		}
	}
	for _, h := range told.Lasting {
		h.Place = placeOf(h.Site)
		i := slices.IndexFunc(look.Handles, func(known evidence.Handle) bool { return known.Place == h.Place && known.What == h.What })
		if i < 0 {
			i, look.Handles = len(look.Handles), append(look.Handles, h.Handle)
		}
		look.Handles[i].Count++
	}
}

// nameInHome returns a path as an [evidence.Write] has it, or "" for one that is not the user's.
func nameInHome(home *sandbox.Home, path string) string {
	for _, folder := range [][2]string{{home.AgentDir, evidence.AgentFolder}, {home.Project, ""}, {home.Dir, "~/"}} {
		if name, err := filepath.Rel(folder[0], path); err == nil && filepath.IsLocal(name) {
			return folder[1] + filepath.ToSlash(name)
		}
	}
	return ""
}

func (s *Session) addKnown(look *Look) {
	look.Effects.Hosts, look.Running = s.options.Home.Refused(), s.running()
	s.note(func(seen *observed) {
		seen.addDenials(s.options.Home)
		look.Entered, look.Effects.Denials, seen.entered, seen.newDenials = seen.entered, seen.newDenials, nil, nil
	})
}

// tellStrayText tells of text that reached the terminal outside Pi's frames, as the doing of what last had the chance to print.
func (s *Session) tellStrayText() {
	if s.terminal == nil {
		return
	}
	var printer thrown
	s.note(func(seen *observed) { printer = seen.printer })
	if text := s.terminal.takeStrayText(); text != "" && printer.Site != "" {
		printer.Code, printer.Message, printer.Value = evidence.ScreenNoise, evidence.ScreenNoise, text
		s.options.OnError(s.keepError(printer, evidence.Noticed))
	}
}
