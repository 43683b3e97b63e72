package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/yamlread"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

type session struct {
	*pipeline.TestSession
	scenario scenario.Scenario
}

// act does what a request asks. The client sends those of one session in turn.
func (s *server) act(ctx context.Context, testbed *pipeline.Testbed, r request) (json.RawMessage, error) {
	var open *session
	s.locked(func() { open = s.sessions[r.Session] })
	reader := s.reader(ctx, testbed)
	switch {
	case r.Open != nil:
		return s.open(ctx, testbed, r.Session, reader, r.Open)
	case open == nil:
		return nil, errors.New("the session is closed")
	case r.Steps != nil:
		steps := reader.Steps(scenario.FromJSON("the steps", r.Steps), open.scenario)
		if err := reader.Err(); err != nil {
			return nil, err
		}
		return open.Play(ctx, steps)
	}
	s.locked(func() { delete(s.sessions, r.Session) })
	seen, err := open.Close()
	if r.Lcov != "" {
		err = cmp.Or(err, open.AddCoverage(ctx, r.Lcov, func(covered *report.Report) error { return writeLcov(r.Lcov, covered) }))
	}
	return seen, err
}

func (s *server) reader(ctx context.Context, testbed *pipeline.Testbed) *scenario.Reader {
	actions, subjects := smoke.Grammar()
	reader := scenario.NewReader(yamlread.Decoder{Dir: fsx.Real("."), Rel: "the test", Mistakes: &yamlread.Mistakes{}}, actions, subjects)
	reader.Shared = testbed.World()
	reader.Compute = func(function string, received []byte) ([]byte, error) { return s.call(ctx, function, received) }
	return reader
}

func (s *server) open(ctx context.Context, testbed *pipeline.Testbed, id int, reader *scenario.Reader, options []byte) (json.RawMessage, error) {
	world := reader.Session(scenario.FromJSON("the options", options))
	if err := reader.Err(); err != nil {
		return nil, err
	}
	begun, err := testbed.Begin(ctx, world)
	if err != nil {
		return nil, err
	}
	started, err := begun.Play(ctx, []scenario.Step{{}})
	if err != nil {
		_, _ = begun.Close() // The start's error says more.
		return nil, err
	}
	s.locked(func() { s.sessions[id] = &session{begun, world} })
	home := begun.Home()
	return json.Marshal(map[string]any{"version": testbed.Version(), "project": home.Project, "home": home.Dir, "package": home.Package, "started": started})
}

// writeLcov replaces nothing but an earlier tracefile.
func writeLcov(path string, covered *report.Report) error {
	if old, err := os.ReadFile(path); err == nil && len(old) > 0 && !bytes.HasPrefix(old, []byte("TN:")) {
		return &report.InputError{File: path, Message: "the file exists, and is no lcov report", Fix: "name another file as lcov, or remove this one."}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return fsx.WriteWith(path, 0o644, func(w io.Writer) error { return render.Write(w, "lcov", covered, render.Options{}) })
}
