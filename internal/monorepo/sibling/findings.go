package sibling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

const detailLines = 12

func (w *walk) unpublished(n *need) {
	w.report(n, report.SiblingUnpublished.Finding(
		fmt.Sprintf("It needs the sibling %s%s, which is not published. It was verified with the sibling's packed tarball.", n.label(), n.through()),
		fmt.Sprintf("publish %s first, or verify the monorepo's root and publish both.", n.member.Name)))
}

func (w *walk) changed(n *need, differences []string) {
	finding := report.SiblingChanged.Finding(
		fmt.Sprintf("The sibling %s%s is already published with other contents. Users get the published copy, so it was verified with that.", n.label(), n.through()),
		fmt.Sprintf("raise the version of %s, and the range here if this package needs the change.", n.member.Name))
	finding.Detail = proc.Excerpt(strings.Join(differences, "\n"), detailLines)
	w.report(n, finding)
}

func (w *walk) unobtainable(n *need) {
	w.set.Blocked = true
	w.report(n, report.LocalDependency.Finding(
		fmt.Sprintf("It needs the sibling %s%s, which is private, so users can never install it.", n.member.Name, n.through()),
		fmt.Sprintf(`remove "private" from %s and publish it, or bundle it and move it to devDependencies.`, n.member.Name)))
}

// shadowed reports a private sibling whose name is taken in the registry, perhaps by a stranger.
func (w *walk) shadowed(n *need, version string) {
	finding := report.LocalDependency.Finding(
		fmt.Sprintf("The sibling %s%s is private, so users get the registry's %s@%s in its place. It was verified with that.", n.member.Name, n.through(), n.member.Name, version),
		"check that the published package is yours; if it is not, rename the sibling, and publish or bundle it.")
	finding.Severity = report.Warning
	w.report(n, finding)
}

func (w *walk) unpackable(n *need, causes []report.Finding) {
	w.set.Blocked = true
	finding := report.PackFailed.Finding(
		fmt.Sprintf("It needs the sibling %s%s, which cannot be packed.", n.member.Name, n.through()),
		fmt.Sprintf("correct %s: `piverify %s` shows the line.", n.member.Name, n.member.Alone()))
	for _, cause := range causes {
		finding.Detail = strings.TrimSpace(finding.Detail + "\n" + cause.Message + "\n" + cause.Detail)
	}
	w.report(n, finding)
}

// report places a finding at the line in the checkout that leads to the sibling.
func (w *walk) report(n *need, finding report.Finding) {
	finding.Name = n.member.Name
	line := 0
	if first := n.first(); w.owner.Manifest != nil {
		line = w.owner.Manifest.Line(first.field, first.key)
	}
	w.set.Findings = append(w.set.Findings, finding.At("package.json", line))
}

func (w *walk) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.set.Notes, note) {
		w.set.Notes = append(w.set.Notes, note)
	}
}

func (n *need) label() string { return n.member.Name + "@" + n.member.Version }

func (n *need) through() string {
	if n.parent == nil {
		return ""
	}
	return " (through " + n.parent.member.Name + ")"
}
