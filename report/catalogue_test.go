package report_test

import (
	"flag"
	"os"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/report"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func TestEveryRuleIsDescribedOnce(t *testing.T) {
	seen := map[report.RuleID]bool{}
	for _, rule := range report.Rules() {
		if seen[rule.ID] || rule.Severity == "" || rule.Summary == "" || rule.Explanation == "" || rule.Example == "" || rule.Fix == "" {
			t.Errorf("repeated or incomplete: %+v", rule)
		}
		seen[rule.ID] = true
	}
}

func TestRulesPage(t *testing.T) {
	const page = "../docs/rules.md"
	var want strings.Builder
	if err := template.Must(template.ParseFiles("testdata/rules.md.tmpl")).Execute(&want, report.Rules()); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(page, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want.String(), string(got)); diff != "" {
		t.Errorf("%s has drifted from the catalogue; rerun this test with -update (-want +got):\n%s", page, diff)
	}
}
