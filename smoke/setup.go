package smoke

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/otiai10/copy"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// path makes a path of the playbook absolute.
func (s *scenarioEnv) path(name string) string {
	name = filepath.FromSlash(s.vars.text(name))
	if rest, inHome := strings.CutPrefix(name, "~"+string(filepath.Separator)); inHome {
		return filepath.Join(s.home.Dir, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.home.Project, name)
}

// within works on a path through the scenario's folder that holds it. The package
// may have left links there, and piverify itself is not confined.
func (s *scenarioEnv) within(path string, work func(root *os.Root, name string) error) error {
	for _, dir := range []string{s.home.Project, s.home.Package, s.home.Dir, s.home.Temp} {
		if name, err := filepath.Rel(dir, path); err == nil && fsx.Within(dir, path) {
			root, err := os.OpenRoot(dir)
			if err != nil {
				return err
			}
			defer root.Close()
			return work(root, name)
		}
	}
	return errors.New("it is outside the scenario's folders")
}

func (s *scenarioEnv) inputError(message string, err error, fix string) error {
	return &report.InputError{File: s.scenario.File, Line: s.scenario.Line, Message: message + ": " + err.Error(), Fix: fix}
}

func (s *scenarioEnv) writeFiles() error {
	if fixture := s.scenario.Fixture; fixture != "" {
		if err := copyFixture(fixture, s.home.Project); err != nil {
			return fmt.Errorf("cannot copy the fixture: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.scenario.Files)) {
		err := s.writeFile(s.path(name), []byte(s.vars.text(s.scenario.Files[name])))
		if err != nil {
			return s.inputError("cannot write the file "+name, err, "check that no other file has its name, or that of one of its folders.")
		}
	}
	return nil
}

func copyFixture(from, to string) error {
	return copy.Copy(fsx.Real(from), to, copy.Options{
		OnSymlink: func(string) copy.SymlinkAction { return copy.Shallow },
		Skip: func(info os.FileInfo, _, _ string) (bool, error) {
			return info.Mode()&(os.ModeSocket|os.ModeNamedPipe|os.ModeDevice) != 0, nil
		},
		PermissionControl: copy.AddPermission(0o200),
	})
}

func (s *scenarioEnv) writeFile(path string, content []byte) error {
	if path == filepath.Join(s.home.AgentDir, "settings.json") {
		// The file that is there is what installs the package.
		var settings map[string]any
		if err := json.Unmarshal(content, &settings); err != nil {
			return err
		}
		delete(settings, "packages")
		return s.home.Configure("settings.json", settings)
	}
	mode := os.FileMode(0o644)
	if strings.HasPrefix(string(content), "#!") {
		mode = 0o755
	}
	return s.within(path, func(root *os.Root, name string) error {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return root.WriteFile(name, content, mode)
	})
}

func (s *scenarioEnv) commit(ctx context.Context) error {
	if s.scenario.Branch == "" {
		return nil
	}
	if err := pi.CommitProject(ctx, s.home, s.scenario.Branch); err != nil {
		return fmt.Errorf("cannot make the scenario's Git repository: %w\n  fix: put Git 2.28 or later on PATH, and check the branch's name", err)
	}
	return nil
}

// errSetupFailed ends a scenario whose setup has failed, which is a miss and no trouble of the machine's.
var errSetupFailed = errors.New("the setup failed")

func (s *scenarioEnv) runSetup(ctx context.Context) error {
	for _, command := range s.scenario.Setup {
		result, err := s.shell(ctx, s.vars.text(command.Run))
		what := fmt.Sprint("the setup command exited with code ", result.ExitCode)
		if pi.Failed(err) {
			what = "the setup failed: " + err.Error()
		} else if err != nil {
			return err
		}
		if err != nil || result.ExitCode != 0 {
			s.locked(func() { s.fault(command.Line, what, "correct the command.", proc.Excerpt(result.Output(), shownLines)) })
			return errSetupFailed
		}
	}
	s.locked(func() { s.log = nil }) // What the setup sent to the servers is not the package's doing.
	return nil
}

// shell runs a command beside Pi.
func (s *scenarioEnv) shell(ctx context.Context, line string) (proc.Result, error) {
	spec := pi.Command(s.home, "the command")
	spec.Path, spec.Args = proc.Shell(line)
	spec.Timeout = s.stepTimeout()
	return proc.Run(ctx, spec)
}

// configure sets the environment and Pi's settings.
func (s *scenarioEnv) configure() error {
	for name, value := range s.scenario.Env {
		s.home.Setenv(name, s.vars.text(value))
	}
	s.piSetup.BaseURL = s.vars.text(s.scenario.ProviderURL)
	trust := "never"
	if s.scenario.Trust {
		trust = "always"
	}
	return errors.Join(
		s.home.Configure("settings.json", s.vars.object(s.scenario.Settings)),
		s.home.Default("settings.json", map[string]any{"defaultProjectTrust": trust}),
		s.configureLive(),
	)
}
