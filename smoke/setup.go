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

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// path makes a path of the playbook absolute.
func (p *Player) path(name string) string {
	name = filepath.FromSlash(p.vars.text(name))
	if rest, inHome := strings.CutPrefix(name, "~"+string(filepath.Separator)); inHome {
		return filepath.Join(p.home.Dir, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.home.Project, name)
}

// within works on a path through the scenario's folder that holds it. The package
// may have left links there, and piverify itself is not confined.
func (p *Player) within(path string, work func(root *os.Root, name string) error) error {
	for _, dir := range []string{p.home.Project, p.home.Package, p.home.Dir, p.home.Temp} {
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

func (p *Player) inputError(message string, err error, fix string) error {
	return &report.InputError{File: p.scenario.File, Line: p.scenario.Line, Message: message + ": " + err.Error(), Fix: fix}
}

// moveAgentDir puts Pi's folder, with the install, where the scenario's environment says that it is.
func (p *Player) moveAgentDir(context.Context) error {
	const variable = "PI_CODING_AGENT_DIR"
	if p.scenario.Env[variable] == "" {
		return nil
	}
	if p.onBaseline {
		return p.inputError("cannot move Pi's folder", errors.New("the scenario has an upgrade"), "take "+variable+" out of this scenario's env.")
	}
	if err := p.home.MoveAgentDir(p.path(p.scenario.Env[variable])); err != nil {
		return p.inputError("cannot move Pi's folder to "+p.scenario.Env[variable], err, "set "+variable+" to a new folder, such as ${home}/profile.")
	}
	p.vars.setText("package", p.home.Package)
	return nil
}

func (p *Player) writeFiles(ctx context.Context) error {
	if fixture := p.scenario.Fixture; fixture != "" {
		if err := copyFixture(fixture, p.home.Project); err != nil {
			return fmt.Errorf("cannot copy the fixture: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.scenario.Files)) {
		err := p.writeFile(p.path(name), []byte(p.vars.text(p.scenario.Files[name])))
		if err != nil {
			return p.inputError("cannot write the file "+name, err, "check that no other file has its name, or that of one of its folders.")
		}
	}
	return p.commit(ctx)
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

func (p *Player) writeFile(path string, content []byte) error {
	if path == filepath.Join(p.home.AgentDir, "settings.json") {
		// The file that is there is what installs the package.
		var settings map[string]any
		if err := json.Unmarshal(content, &settings); err != nil {
			return err
		}
		delete(settings, "packages")
		return p.home.Configure("settings.json", settings)
	}
	mode := os.FileMode(0o644)
	if strings.HasPrefix(string(content), "#!") {
		mode = 0o755
	}
	return p.within(path, func(root *os.Root, name string) error {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return root.WriteFile(name, content, mode)
	})
}

func (p *Player) commit(ctx context.Context) error {
	if p.scenario.Branch == "" {
		return nil
	}
	if err := pi.CommitProject(ctx, p.home, p.scenario.Branch); err != nil {
		return fmt.Errorf("cannot make the scenario's Git repository: %w\n  fix: put Git 2.28 or later on PATH, and check the branch's name", err)
	}
	return nil
}

// A setupError ends a scenario whose setup has failed.
// Where there is no scenario to fail, as in the tour, it is a mistake in the config.
type setupError struct {
	file string
	miss evidence.Miss
}

func (e *setupError) Error() string { return e.Unwrap().Error() }

func (e *setupError) Unwrap() error {
	return &report.InputError{File: e.file, Line: e.miss.Line, Message: strings.TrimSpace(e.miss.What + "\n" + e.miss.Detail), Fix: e.miss.Fix}
}

func (p *Player) runSetup(ctx context.Context) error {
	for _, command := range p.scenario.Setup {
		result, err := p.shell(ctx, p.vars.text(command.Run))
		what := fmt.Sprint("the setup command exited with code ", result.ExitCode)
		if pi.Failed(err) {
			what = "the setup failed: " + err.Error()
		} else if err != nil {
			return err
		}
		if err != nil || result.ExitCode != 0 {
			return &setupError{p.scenario.File, evidence.Miss{Line: command.Line, What: what, Fix: "correct the command.", Detail: excerpt.Of(result.Output(), shownLines), Implied: true}}
		}
	}
	p.locked(func() { p.log = nil }) // What the setup sent to the servers is not the package's doing.
	return nil
}

// shell runs a command beside Pi.
func (p *Player) shell(ctx context.Context, line string) (proc.Result, error) {
	spec := pi.Command(p.home, "the command")
	spec.Path, spec.Args = proc.Shell(line)
	spec.Timeout = p.stepTimeout()
	return proc.Run(ctx, spec)
}

// configure sets the environment and Pi's settings.
func (p *Player) configure(context.Context) error {
	for name, value := range p.scenario.Env {
		p.home.Setenv(name, p.vars.text(value))
	}
	p.piSetup.BaseURL = p.vars.text(p.scenario.ProviderURL)
	trust := "always"
	if p.scenario.Untrusted {
		trust = "never"
	}
	return errors.Join(
		p.home.Configure("settings.json", p.vars.object(p.scenario.Settings)),
		p.home.Default("settings.json", map[string]any{"defaultProjectTrust": trust}),
		p.configureLive(),
	)
}
