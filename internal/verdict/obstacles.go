package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// obstacles says why each thing that a tour meant to use never ran to a good end, in any check or scenario. The newest Pi's reasons come first.
func obstacles(p *evidence.Package) (found []evidence.Unreached) {
	well := map[[2]string]bool{}
	for _, r := range p.Runs {
		for _, t := range r.AllTraces() {
			for _, claim := range t.Entered {
				if refusal(claim, t) == "" {
					well[[2]string{claim.Kind, claim.Name}] = true
				}
			}
		}
		for _, use := range r.Tour.Uses {
			if use.Turn != nil && obstacle(use) == "" {
				well[[2]string{use.Subject.Kind, use.Subject.Name}] = true
			}
		}
	}
	for _, r := range slices.Backward(p.Runs) {
		for _, use := range r.Tour.Uses {
			found = append(found, evidence.Unreached{Kind: use.Subject.Kind, Name: use.Subject.Name, Reason: obstacle(use)})
		}
		for _, use := range r.Tour.LeftOut {
			found = append(found, evidence.Unreached{Kind: use.Subject.Kind, Name: use.Subject.Name, Reason: "the tour's budget ran out"})
		}
		if found = append(found, r.Tour.Untried...); r.Loaded != nil {
			found = append(found, r.Loaded.Unstarted...)
		}
	}
	return slices.DeleteFunc(found, func(u evidence.Unreached) bool {
		return u.Name == "" || u.Reason == "" || well[[2]string{u.Kind, u.Name}]
	})
}

// obstacle returns what kept a use from a good end, or "".
func obstacle(use evidence.Use) string {
	for _, t := range use.Traces {
		if reason := refusal(use.Subject, t); reason != "" {
			return reason
		}
	}
	if use.Subject.Kind == evidence.Tools && !slices.Contains(use.Traces.Entered(evidence.Tools), use.Subject.Name) {
		return "the package kept the call from it"
	}
	return ""
}

// refusal returns how an entry point refused or failed in one step, or "".
func refusal(subject evidence.Claim, t evidence.Trace) string {
	for _, e := range t.Errors {
		switch {
		case e.Origin == evidence.Stream && e.Went != evidence.Noticed:
			return "its turn failed: " + e.Message
		case e.Went == evidence.ToPi && e.Origin == evidence.Origins[subject.Kind] && e.Name == subject.Name:
			return "it threw: " + e.Message
		case e.IsFatal() && t.Action != "":
			return "Pi ended, or it did not return"
		}
	}
	for _, event := range t.Events {
		switch call := event.Call; {
		case event.Kind == evidence.KindNotify && event.Key == "error" && subject.Kind != evidence.Tools:
			return "it refused: " + excerpt.Of(evidence.FirstLine(event.Text), 1)
		case call == nil || subject.Kind != evidence.Tools || call.Name != subject.Name:
		case !call.Started():
			return fmt.Sprintf("its call ended as %q", call.Outcome)
		case call.IsError:
			return "it refused: " + excerpt.Of(evidence.FirstLine(call.Text), 1)
		}
	}
	return ""
}

// leftOut lists the uses that the budget kept from the tour on some Pi.
func leftOut(p *evidence.Package) (all []report.LeftOut) {
	for _, r := range p.Runs {
		for _, use := range r.Tour.LeftOut {
			left := report.LeftOut{Kind: use.Subject.Kind, Name: use.Subject.Name, Use: strings.TrimSpace(use.Name + " " + use.Launch)}
			i := slices.IndexFunc(all, func(l report.LeftOut) bool { return l.Kind == left.Kind && l.Name == left.Name && l.Use == left.Use })
			if i < 0 {
				i, all = len(all), append(all, left)
			}
			all[i].Pi = slicex.AppendNew(all[i].Pi, r.Pi)
		}
	}
	return all
}

// budgetNotes say that the coverage is lower than a longer tour would have made it.
func budgetNotes(p *evidence.Package) []string {
	var labels []string
	budget := 0
	for _, r := range p.Runs {
		labels, budget = slicex.AppendNew(labels, slicex.Map(r.Tour.LeftOut, evidence.Use.Label)...), max(budget, r.Tour.Budget)
	}
	if labels == nil {
		return nil
	}
	return []string{fmt.Sprintf("The tour's budget of %d steps left out %s, of: %s. The coverage lacks what those would have run; raise tour.steps to go further.",
		budget, counted(len(leftOut(p)), "use"), evidence.List(labels))}
}
