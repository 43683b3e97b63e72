package rules_test

// The scripts of cmd/piverify say which findings each saved case must give. These tests hold for all of them.

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/testkit/recording"
	"github.com/piverify/piverify/internal/verdict"
)

func TestEveryDiagnosticLeadsToALineAndAFix(t *testing.T) {
	recording.Each(t, func(t *testing.T, call recording.Call) {
		for _, d := range rules.Check(call.Evidence) {
			if d.Message == "" || d.Fix == "" || len(d.Targets) == 0 {
				t.Errorf("%+v lacks a message, a fix or a package", d)
			}
			i := slices.IndexFunc(call.Evidence.Packages, func(p *evidence.Package) bool { return slices.Contains(d.Targets, p.Target) })
			if d.Line > 0 && len(d.Packages) == 0 && d.Source == "" && strings.TrimSpace(call.Evidence.Packages[i].SourceLine(d.File, d.Line)) == "" {
				t.Errorf("%s is placed at %s:%d, which has no text", d.Rule, d.File, d.Line)
			}
		}
	})
}

func TestNoMessageThatIsShownNamesItsPi(t *testing.T) {
	recording.Each(t, func(t *testing.T, call recording.Call) {
		for _, d := range verdict.DropConsequences(rules.Check(call.Evidence), func(rules.Diagnostic) bool { return true }) {
			if slices.ContainsFunc(d.Pi, func(pi string) bool { return strings.Contains(d.Message, pi) }) {
				t.Errorf("%q would not merge across versions", d.Message)
			}
		}
	})
}

func TestRulesArePure(t *testing.T) {
	recording.Each(t, func(t *testing.T, call recording.Call) {
		before := rewrite.Strings(call.Evidence, strings.Clone)
		if diff := cmp.Diff(rules.Check(call.Evidence), rules.Check(call.Evidence)); diff != "" {
			t.Errorf("two checks differ:\n%s", diff)
		}
		if diff := cmp.Diff(before, call.Evidence); diff != "" {
			t.Errorf("a rule changed the evidence:\n%s", diff)
		}
	})
}

// Trouble or an interrupt can leave out any part of the evidence.
func TestRulesCopeWithWhatWasNotObserved(t *testing.T) {
	recording.Each(t, func(t *testing.T, call recording.Call) {
		for _, p := range call.Evidence.Packages {
			withEachFieldZero(t, call.Evidence, p)
			for _, run := range p.Runs {
				withEachFieldZero(t, call.Evidence, run)
			}
		}
	})
}

func withEachFieldZero(t *testing.T, set *evidence.Set, part any) {
	owner := reflect.ValueOf(part).Elem()
	for _, field := range reflect.VisibleFields(owner.Type()) {
		value := owner.FieldByIndex(field.Index)
		if value.IsZero() {
			continue
		}
		func() {
			defer value.Set(reflect.ValueOf(value.Interface()))
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("with no %s.%s: %v", owner.Type().Name(), field.Name, cause)
				}
			}()
			value.SetZero()
			rules.Check(set)
		}()
	}
}
