package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

type junitTotals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Time   string       `xml:"time,attr"`
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Skipped int         `xml:"skipped,attr"`
	Time    string      `xml:"time,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Line    int          `xml:"line,attr,omitempty"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junit writes a suite for each package and one for each of its runs. It has
// a failure exactly when the report failed: an advisory run's are skips.
func junit(r *report.Report, opts Options) (string, error) {
	doc := junitReport{Name: "piverify", Time: seconds(r.DurationMS)}
	add := func(name string, p report.Package, checks []check) {
		suite := junitSuite{Name: name}
		var ms int64
		for _, c := range checks {
			suite.add(c.testCase(r.Strict, func(file string) string { return repoPath(opts, p, file) }))
			ms += c.durationMS
		}
		suite.Time = seconds(ms)
		doc.Tests += suite.Tests
		doc.Failures += suite.Failures
		doc.Errors += suite.Errors
		doc.Suites = append(doc.Suites, suite)
	}
	for _, p := range r.Packages {
		add(packageName(p), p, append([]check{tarballCheck(p)}, ignoredChecks(p.Ignored)...))
		for _, run := range p.Runs {
			add(packageName(p)+" on Pi "+Plain(run.Pi), p, runChecks(p, run))
		}
	}
	if checks := reportChecks(r); len(checks) > 0 {
		add("piverify", report.Package{}, checks)
	}
	encoded, err := xml.MarshalIndent(doc, "", "  ")
	return xml.Header + string(encoded) + "\n", err
}

func (s *junitSuite) add(c junitCase) {
	c.Class = s.Name
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (c check) testCase(strict bool, inRepo func(file string) string) junitCase {
	tc := junitCase{Name: Plain(c.name), Time: seconds(c.durationMS)}
	var groups [][]string
	for _, f := range slices.Concat(c.findings, c.ignored) {
		groups = append(groups, newPalette(false).finding(f))
	}
	result := &junitResult{Message: strings.Join(plainLines(c.reason), " "), Text: strings.Join(paragraphs(groups...), "\n")}
	status := c.status
	if i := slices.IndexFunc(c.findings, func(f report.Finding) bool { return !f.Known && (strict || f.Severity == report.Error) }); i >= 0 {
		f := c.findings[i]
		status, result.Message, result.Type = report.Failed, Plain(f.Message), Plain(string(f.Rule))
		if tc.File = inRepo(f.File); tc.File != "" {
			tc.Line = f.Line
		}
		c.advisory = c.advisory || !slices.ContainsFunc(c.findings, func(f report.Finding) bool { return f.Fails(strict) })
	}
	switch {
	case status == report.Passed:
		tc.Output = result.Text
	case status != report.Failed && status != report.Errored:
		tc.Skipped, tc.Output = &junitResult{Message: cmp.Or(result.Message, "not run")}, result.Text
	case c.advisory:
		tc.Skipped, tc.Output = &junitResult{Message: "advisory: " + result.Message}, result.Text
	case status == report.Failed:
		tc.Failure = result
	default:
		tc.Error = result
	}
	return tc
}

func seconds(ms int64) string {
	return fmt.Sprintf("%.3f", float64(ms)/1000)
}
