package render

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// GitHub shows no more results of one run, and refuses a longer description of a rule.
const (
	maxSARIFResults     = 5000
	maxSARIFDescription = 1000
)

// maxSARIFMessage keeps that many results under GitHub's 10 MB, once they are compressed.
const maxSARIFMessage = 4000

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID    report.RuleID `json:"id"`
	Short sarifText     `json:"shortDescription"`
	Full  sarifText     `json:"fullDescription"`
	Help  sarifText     `json:"help"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	Rule          report.RuleID     `json:"ruleId"`
	Level         string            `json:"level"`
	Message       sarifText         `json:"message"`
	Locations     []sarifLocation   `json:"locations"`
	Fingerprints  map[string]string `json:"partialFingerprints,omitempty"`
	BaselineState string            `json:"baselineState,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// sarif leaves out the ignored findings, since GitHub reads no suppressions and would open an alert for each.
func sarif(r *report.Report, opts Options) (string, error) {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "piverify", []sarifRule{}
	findings := allFindings(r)
	slices.SortStableFunc(findings, func(a, b located) int { return cmp.Compare(sarifLevel(a.Finding), sarifLevel(b.Finding)) })
	invocation := sarifInvocation{Successful: true}
	for _, o := range obstacles(r) {
		invocation.Successful = invocation.Successful && o.level != "error"
		invocation.Notifications = append(invocation.Notifications, sarifNotification{o.level, sarifMessage(append([]string{o.title}, o.message...))})
	}
	if more := len(findings) - maxSARIFResults; more > 0 {
		findings = findings[:maxSARIFResults]
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifText{"The JSON report has " + count(more, "further finding") + "."}})
	}
	for _, f := range findings {
		if f.in.Name == "" {
			f.in = slicex.First(r.Packages, func(p report.Package) bool { return slices.Contains(f.Packages, p.Name) })
		}
		run.Results = append(run.Results, newSARIFResult(f, opts))
	}
	for _, rule := range report.Rules() {
		if slices.ContainsFunc(findings, func(f located) bool { return f.Rule == rule.ID }) {
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{
				ID: rule.ID, Short: sarifText{rule.Summary}, Full: sarifText{shorten(rule.Explanation, maxSARIFDescription)}, Help: sarifText{rule.Fix},
			})
		}
	}
	run.Invocations = []sarifInvocation{invocation}
	return encodeJSON(sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func sarifLevel(f report.Finding) string {
	if f.Severity == report.Error && !f.Advisory {
		return "error"
	}
	return "warning"
}

func newSARIFResult(f located, opts Options) sarifResult {
	// GitHub needs a place for each result, even one in a package that the repository does not hold.
	file := cmp.Or(f.File, "package.json")
	file = cmp.Or(repoPath(opts, f.in, file), strings.TrimPrefix(path.Join("/", packageName(f.in), file), "/"))
	var at sarifLocation
	at.Physical.Artifact.URI, at.Physical.Region.StartLine = (&url.URL{Path: file}).String(), max(1, f.Line)
	body := f.Finding
	body.Source, body.Repeat, body.Detail = "", "", shorten(f.Detail, maxSARIFMessage/2)
	subject := slicex.Filter([]string{packageName(f.in), affected(f.Finding), idOf(f.Finding)}, func(part string) bool { return part != "" })
	result := sarifResult{
		Rule: f.Rule, Level: sarifLevel(f.Finding), Locations: []sarifLocation{at},
		Message: sarifMessage(append(newPalette(false).findingBody(body), strings.Join(subject, ", "))),
	}
	if f.ID != "" {
		// This is the only key that GitHub reads.
		result.Fingerprints = map[string]string{"primaryLocationLineHash": f.ID}
	}
	if f.Known {
		result.BaselineState = "unchanged"
	}
	return result
}

// sarifMessage keeps a text from being read as a placeholder or a link.
func sarifMessage(lines []string) sarifText {
	return sarifText{strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(shorten(strings.Join(lines, "\n"), maxSARIFMessage))}
}
