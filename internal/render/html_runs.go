package render

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

type htmlRun struct {
	report.Run
	Mark      htmlMark
	Scenarios []htmlTimeline
	Subjects  []htmlSubject
	// faulty are the timelines that show a finding.
	faulty []htmlTimeline
}

// An htmlSubject has the stops that are about one tool or command.
type htmlSubject struct {
	Mark  htmlMark
	Name  string
	Stops []htmlTimeline
}

type htmlTimeline struct {
	Mark       htmlMark
	Name, Note string
	Steps      []htmlStep
	Guards     []htmlGuard
	// title names it away from its subject, and whole has its steps with nothing left out.
	title string
	whole []htmlStep
}

type htmlGuard struct {
	report.Guard
	Mark htmlMark
}

// An htmlStep has no ID where it repeats the one that Link leads to.
type htmlStep struct {
	ID, Link string
	Moments  []htmlMoment
}

type htmlMoment struct {
	report.Moment
	// Class is that of its finding, or "".
	Class string
}

func (step htmlStep) shows(id string) bool {
	return id != "" && slices.ContainsFunc(step.Moments, func(m htmlMoment) bool { return m.Finding == id })
}

// The moments at each end of a long step that show at first. Its faults and its screen are among the last.
const (
	firstMoments = 5
	lastMoments  = 9
)

// Thirds returns the moments before, in and after the folded middle of the step.
func (step htmlStep) Thirds() [3][]htmlMoment {
	all := step.Moments
	if len(all) < 2*(firstMoments+lastMoments) {
		return [3][]htmlMoment{all}
	}
	return [3][]htmlMoment{all[:firstMoments], all[firstMoments : len(all)-lastMoments], all[len(all)-lastMoments:]}
}

func (step htmlStep) linked() htmlStep {
	step.ID = ""
	return step
}

// brief leaves out the screens, the requests and the ends of long texts.
func (step htmlStep) brief() htmlStep {
	const limit = 300
	kept := slicex.Filter(step.Moments, func(m htmlMoment) bool { return m.Kind != report.Drawn && m.Kind != report.Sent })
	step.Moments = slicex.Map(kept, func(m htmlMoment) htmlMoment {
		m.Title, m.Text = shorten(m.Title, limit), shorten(m.Text, limit)
		return m
	})
	return step
}

func (s *htmlSection) addRun(run report.Run, id string) {
	shown := htmlRun{Run: run, Mark: htmlMarkIn(run, run.Status, warned(s.Package, run))}
	// add returns a timeline, and whether the page has room for it.
	add := func(id, title, name, note string, moments []report.Moment) (htmlTimeline, bool) {
		t := s.timeline(id, moments, run.Advisory)
		t.title, t.Name, t.Note = title, name, note
		faulty := t.Mark.Class != string(report.Passed)
		if faulty {
			shown.faulty = append(shown.faulty, t)
		}
		if s.level >= briefPasses && (!faulty || s.level >= noPasses) {
			t.Steps = slicex.Map(t.Steps, htmlStep.brief)
		}
		return t, s.level < onePi || s.level == onePi && len(s.Runs) == 0 || faulty && s.level < onlyFindings
	}
	for i, scenario := range run.Scenarios {
		t, fits := add(fmt.Sprint(id, "c", i), fmt.Sprintf("the scenario %q", scenario.Name), scenario.Name, scenario.Reason, scenario.Timeline)
		if scenario.Status != report.Passed {
			t.Mark = htmlMarkIn(run, scenario.Status, false)
		}
		t.Guards = slicex.Map(scenario.Guards, func(g report.Guard) htmlGuard { return htmlGuard{g, htmlMarkIn(run, g.Status, false)} })
		if !fits {
			t.Steps = nil
		}
		shown.Scenarios = append(shown.Scenarios, t)
	}
	for i, stop := range run.Tour {
		if t, fits := add(fmt.Sprint(id, "t", i), stop.Subject, stop.Name, stop.Launch, stop.Timeline); fits {
			shown.addStop(stop.Subject, t)
		}
	}
	s.Runs = append(s.Runs, shown)
}

func (run *htmlRun) addStop(name string, t htmlTimeline) {
	i := slices.IndexFunc(run.Subjects, func(subject htmlSubject) bool { return subject.Name == name })
	if i < 0 {
		i, run.Subjects = len(run.Subjects), append(run.Subjects, htmlSubject{Name: name, Mark: t.Mark})
	}
	run.Subjects[i].Stops, run.Subjects[i].Mark = append(run.Subjects[i].Stops, t), graver(run.Subjects[i].Mark, t.Mark)
}

// findingMarks go from the lightest to the gravest. Each has the class of a finding.
var findingMarks = []htmlMark{{"advisory", "i", "shows a finding that fails nothing"}, {"warning", "!", "shows a warning"}, {"failed", "✗", "shows an error"}}

func graver(a, b htmlMark) htmlMark {
	if slices.Index(findingMarks, b) > slices.Index(findingMarks, a) {
		return b
	}
	return a
}

// timeline groups moments by their step, and marks the whole by its gravest finding.
func (s *htmlSection) timeline(id string, moments []report.Moment, advisory bool) htmlTimeline {
	t := htmlTimeline{Mark: htmlMarkOf(report.Passed, false)}
	for i, m := range moments {
		if i == 0 || m.Step != moments[i-1].Step {
			anchor := fmt.Sprint(id, "s", m.Step)
			t.Steps = append(t.Steps, htmlStep{ID: anchor, Link: anchor})
		}
		shown := htmlMoment{Moment: m}
		if f := slicex.First(s.Package.Findings, func(f report.Finding) bool { return f.ID == m.Finding }); f.ID != "" {
			f.Advisory = advisory
			shown.Class = findingClass(f)
			t.Mark = graver(t.Mark, slicex.First(findingMarks, func(mark htmlMark) bool { return mark.Class == shown.Class }))
		}
		last := &t.Steps[len(t.Steps)-1]
		last.Moments = append(last.Moments, shown)
	}
	t.whole = t.Steps
	return t
}
