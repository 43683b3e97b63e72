package smoke

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
)

const (
	// screenWait is how long a screen is waited for, unless the scenario sets a timeout.
	screenWait = 10 * time.Second
	// maxFile is how much of a file is read, in bytes.
	maxFile = 16 << 20
)

// check judges checks against a part of the log.
func (p *stepRunner) check(checks []Check, log []observation) {
	for _, check := range checks {
		what := "`" + string(check.Subject) + "`"
		if check.Name != "" {
			what += " for " + check.Name
		}
		found := p.items(log, check)
		matcher := p.vars.matcher(check.Matcher)
		p.match(check.Line, what, matcher, matcher.holds(found), found)
	}
}

func (p *stepRunner) matchValue(line int, what string, matcher Matcher, value gjson.Result) {
	var found []item
	if value.Type == gjson.String {
		found = textItems(value.Str)
	} else if value.Exists() {
		found = []item{valueItem(value)}
	}
	matcher = p.vars.matcher(matcher)
	p.match(line, what, matcher, matcher.holdsOf(value), found)
}

func (p *stepRunner) match(line int, what string, matcher Matcher, held bool, found []item) {
	p.settle(true, held, func() evidence.Miss {
		miss := evidence.Miss{Line: line, What: what + " is not as expected", Fix: fixEither}
		miss.Expected = matcher.String()
		miss.Actual, miss.Detail = matcher.actual(found)
		return miss
	})
}

// awaitScreen gives Pi time to draw what the checks look for, and keeps the screen.
func (p *stepRunner) awaitScreen(checks []Check) error {
	if p.scenario.Mode != TUI || p.session == nil {
		return nil
	}
	var wanted Matcher
	p.locked(func() {
		for _, check := range checks {
			if check.Subject == Screen {
				wanted.All = append(wanted.All, p.vars.matcher(check.Matcher))
			}
		}
	})
	limit := cmp.Or(p.scenario.Timeout, min(p.options.Timeout, screenWait))
	err := p.session.AwaitScreen(limit, func(screen string) bool {
		p.screen = screen
		return wanted.holds(textItems(screen))
	})
	if pi.Failed(err) && !errors.Is(err, pi.ErrGone) {
		return nil // the check shows the screen as it stayed
	}
	return err
}

// files returns the content of one file, which may not exist, or with no name the project's paths.
func (p *stepRunner) files(name string) []item {
	var found []item
	// A file that cannot be read is one that is not there.
	_ = p.within(p.path(name), func(root *os.Root, relative string) error {
		if name == "" {
			found = textItems(paths(root.FS())...)
			return nil
		}
		content, err := readFile(root, relative)
		if err == nil {
			found = []item{record(withJSON(map[string]any{}, content), string(content))}
		}
		return err
	})
	return found
}

func paths(dir fs.FS) []string {
	var names []string
	_ = fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names
}

// readFile reads a folder as the list of its files, and never opens a pipe, which could block.
func readFile(root *os.Root, name string) ([]byte, error) {
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		dir, err := fs.Sub(root.FS(), filepath.ToSlash(name))
		if err != nil {
			return nil, err
		}
		return []byte(strings.Join(paths(dir), "\n")), nil
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFile))
}
