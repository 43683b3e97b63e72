package render

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

const (
	// openFailures is how many of a package's failed timelines are open at first.
	openFailures = 3
	// maxScreens is shared among the tours of a page, for their stops that passed.
	maxScreens = 1000
)

type htmlRun struct {
	report.Run
	Mark      htmlMark
	Scenarios []htmlTimeline
	Subjects  []htmlSubject
}

// An htmlSubject has the stops that are about one tool or command.
type htmlSubject struct {
	Name  string
	Stops []htmlTimeline
}

type htmlTimeline struct {
	Mark       htmlMark
	Name, Note string
	Moments    []report.Moment
	Guards     []report.Guard
	Open       bool
}

// addRun keeps about so many screens of the stops that passed.
func (s *htmlSection) addRun(run report.Run, screens int) {
	shown := htmlRun{Run: run, Mark: htmlMarkOf(run.Status, warned(s.Package, run))}
	for _, scenario := range run.Scenarios {
		t := htmlTimeline{Mark: htmlMarkOf(scenario.Status, false), Name: scenario.Name, Note: scenario.Reason, Moments: scenario.Timeline, Guards: scenario.Guards}
		if scenario.Status == report.Failed {
			s.addFailure(t, run.Pi)
		} else {
			shown.Scenarios = append(shown.Scenarios, t)
		}
	}
	for _, stop := range run.Tour {
		t := htmlTimeline{Mark: htmlMarkOf(report.Passed, false), Name: stop.Name, Note: stop.Launch, Moments: stop.Timeline}
		if stop.Failed {
			s.addFailure(t, run.Pi)
			continue
		}
		t.Moments = slices.DeleteFunc(slices.Clone(t.Moments), func(m report.Moment) bool {
			screens -= min(1, len(m.Screen))
			return m.Screen != nil && screens < 0
		})
		i := slices.IndexFunc(shown.Subjects, func(subject htmlSubject) bool { return subject.Name == stop.Subject })
		if i < 0 {
			i, shown.Subjects = len(shown.Subjects), append(shown.Subjects, htmlSubject{Name: stop.Subject})
		}
		shown.Subjects[i].Stops = append(shown.Subjects[i].Stops, t)
	}
	s.Runs = append(s.Runs, shown)
}

// addFailure opens only the first of a name, since one fault often fails the same steps on every Pi.
func (s *htmlSection) addFailure(t htmlTimeline, pi string) {
	t.Mark, t.Note = htmlMarkOf(report.Failed, false), strings.TrimSuffix("Pi "+pi+", "+t.Note, ", ")
	t.Open = len(s.Failures) < openFailures && !slices.ContainsFunc(s.Failures, func(earlier htmlTimeline) bool { return earlier.Name == t.Name })
	s.Failures = append(s.Failures, t)
}
