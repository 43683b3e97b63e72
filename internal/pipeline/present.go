package pipeline

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// present makes a package's result fit to be read: with its source lines, the
// author's paths in place of the sandbox's, and no secrets.
func (j *job) present(p *report.Package) {
	localize := func(text string) string { return text }
	if j.slot != nil {
		localize = j.slot.Localizer(p.Name, cmp.Or(p.Dir, "."))
	}
	clean := func(texts ...*string) {
		for _, text := range texts {
			*text = j.v.secrets.Text(localize(*text))
		}
	}
	cleanAll := func(lists ...[]string) {
		for _, list := range lists {
			for i := range list {
				clean(&list[i])
			}
		}
	}
	clean(&p.Reason)
	cleanAll(p.Notes, p.Unreached.Tools, p.Unreached.Commands)
	for i := range p.Findings {
		f := &p.Findings[i]
		if f.Source == "" && f.Rule != report.SecretPacked {
			f.Source = j.sourceLine(f.File, f.Line)
		}
		explainDenial(f)
		clean(&f.Message, &f.Fix, &f.Source, &f.Name, &f.Expected, &f.Actual, &f.Detail)
	}
	for i := range p.Runs {
		run := &p.Runs[i]
		clean(&run.Reason)
		if v := run.Inventory; v != nil {
			cleanAll(v.Tools, v.Commands, v.Skills, v.Prompts, v.Themes, v.Flags, v.Shortcuts, v.Hooks, v.Providers)
		}
		for k := range run.Scenarios {
			scenario := &run.Scenarios[k]
			clean(&scenario.Reason)
			for g := range scenario.Guards {
				clean(&scenario.Guards[g].Expected, &scenario.Guards[g].Actual)
			}
		}
	}
}

var denied = regexp.MustCompile(`EACCES|[Pp]ermission denied`)

// explainDenial names the sandbox in a finding whose evidence shows that access
// to a file was refused. A file's own mode gives the same words, so the finding's fix stays.
func explainDenial(f *report.Finding) {
	if f.Rule == report.PackFailed || proc.CanConfine() != nil || !denied.MatchString(f.Message+"\n"+f.Actual+"\n"+f.Detail) {
		return
	}
	f.Fix = "the sandbox denies writes outside its own HOME, project and temp folders, and reads of your checkout and real HOME. " +
		"Build paths from os.homedir(), os.tmpdir(), ctx.cwd or import.meta.url, or list a path that users do have in sandbox.read. " +
		"If that is not the cause, " + f.Fix
}

// sourceLine returns a line of the author's file, or else of the packed one.
func (j *job) sourceLine(file string, number int) string {
	if number <= 0 {
		return ""
	}
	var paths []string
	if j.member.Dir != "" {
		paths = append(paths, filepath.Join(j.member.Dir, file))
	} else if j.v.Config != "" && filepath.Base(file) == filepath.Base(j.v.Config) {
		paths = append(paths, j.v.Config)
	}
	if j.tarball != nil {
		paths = append(paths, filepath.Join(j.tarball.Dir, file))
	}
	for _, path := range paths {
		if line, found := readLine(path, number); found {
			return proc.Excerpt(line, 1)
		}
	}
	return ""
}

func readLine(path string, number int) (string, bool) {
	const searched = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(io.LimitReader(file, searched))
	for n := 1; lines.Scan(); n++ {
		if n == number {
			// Dropping zero bytes makes a line of UTF-16 legible.
			return strings.TrimRight(strings.NewReplacer("\ufeff", "", "\xff\xfe", "", "\xfe\xff", "", "\x00", "").Replace(lines.Text()), "\r"), true
		}
	}
	return "", false
}
