package pi

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
)

// coverageGrace is how long a Pi that is about to be stopped gets to say what ran. One in a busy loop never does.
const coverageGrace = 2 * time.Second

// PlaceBlocks is the entry of Pi's environment that has the probe give each block its lines.
const PlaceBlocks = "PIVERIFY_PLACE_BLOCKS=1"

// ownFile returns a path's name in the package, unless it lies outside or in a bundled dependency.
func (s *Session) ownFile(path string) (string, bool) {
	file, inside := Relative(s.options.Home, path)
	return file, inside && !slices.Contains(strings.Split(file, "/"), "node_modules")
}

// keepEntryPoint notes an entry point of the package. A provider's use comes with no path.
func (s *Session) keepEntryPoint(data json.RawMessage) {
	told := decode[struct {
		evidence.EntryPoint
		Path string
	}](data)
	if _, inside := Relative(s.options.Home, told.Path); inside || told.Kind == evidence.Providers {
		s.note(func(seen *observed) {
			seen.calls.EntryPoints = evidence.AddEntryPoints(seen.calls.EntryPoints, told.EntryPoint)
		})
	}
}

// keepCoverage adds the functions that have run since the probe last told of them.
func (s *Session) keepCoverage(data json.RawMessage) {
	told := decode[struct {
		Unavailable string
		Files       []struct {
			Path     string
			Called   []evidence.Position
			Unplaced bool
			Ranges   [][]evidence.Range
			Placed   [][]evidence.PlacedRange
		}
	}](data)
	s.note(func(seen *observed) {
		calls := &seen.calls
		if calls.Unavailable = told.Unavailable; told.Unavailable == "" && calls.Functions == nil {
			calls.Functions = map[string][]evidence.Position{}
		}
		for _, script := range told.Files {
			switch file, own := s.ownFile(script.Path); {
			case !own || calls.Functions == nil:
			case script.Unplaced:
				calls.Unplaced = append(calls.Unplaced, file)
			default:
				calls.Functions[file] = append(calls.Functions[file], script.Called...)
				for _, ranges := range script.Placed {
					calls.Placed = append(calls.Placed, evidence.Placed{File: file, Ranges: ranges})
				}
				for _, ranges := range script.Ranges {
					calls.Blocks = append(calls.Blocks, evidence.Account{File: file, Ranges: ranges})
				}
			}
		}
	})
}

// saveCoverage has a Pi that may not exit by itself say what has run so far.
func (s *Session) saveCoverage() {
	if s.hello.fired() && s.options.Home.Package != "" {
		request := func(id int) any { return map[string]any{"id": id, "method": "coverage"} }
		_, _ = await(s, "Pi's coverage", coverageGrace, s.probe.request(request)) // Without an answer, the process counts as lost.
	}
}

// calls returns what ran, once Pi has ended.
func (s *Session) calls() *evidence.Calls {
	calls := s.seen.calls
	calls.Terminal = s.options.Mode == TUI && s.loaded
	return &calls
}

// Reached returns V8's accounts of the package's functions so far, each once.
func (s *Session) Reached() (accounts []evidence.Account) {
	s.saveCoverage()
	s.note(func(seen *observed) { accounts = slices.Clip(seen.calls.Blocks) })
	return accounts
}
