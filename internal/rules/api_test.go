package rules

import (
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/report"
)

func checkMismatch(m evidence.Mismatch, thrown ...evidence.Error) (found []Diagnostic) {
	m.Use = apiuse.Use{File: "index.ts", Line: 4, Name: "ctx.ui.setStatuss", Owner: "ExtensionUIContext", Member: "setStatuss"}
	r := &evidence.Run{Pi: "1.10.0"}
	r.API.Mismatches, r.Traces = []evidence.Mismatch{m}, evidence.Traces{{Errors: thrown}}
	for _, d := range Check(&evidence.Set{Packages: []*evidence.Package{{Runs: []*evidence.Run{r}}}}) {
		if strings.HasPrefix(string(d.Rule), "api-") || d.Rule == report.HandlerError {
			found = append(found, d)
		}
	}
	return found
}

func TestWhatAMismatchAmountsTo(t *testing.T) {
	type declared = apiuse.Mismatch
	throws, reads := declared{Kind: apiuse.NoMember, Throws: true}, declared{Kind: apiuse.NoMember}
	caught, cast := declared{Kind: apiuse.NoMember, Throws: true, Caught: true}, declared{Kind: apiuse.NoMember, Throws: true, Cast: true}
	for name, c := range map[string]struct {
		evidence.Mismatch
		want string
	}{
		"throws":                        {evidence.Mismatch{Mismatch: throws}, "api-missing error"},
		"reads undefined":               {evidence.Mismatch{Mismatch: reads}, "api-missing warning"},
		"undeclared, but there":         {evidence.Mismatch{Mismatch: throws, Listed: true, Live: true}, ""},
		"reads what is optional later":  {evidence.Mismatch{Mismatch: reads, Optional: true}, ""},
		"calls what is optional later":  {evidence.Mismatch{Mismatch: throws, Optional: true}, "api-missing error"},
		"too new, in a try":             {evidence.Mismatch{Mismatch: caught}, ""},
		"removed, in a try":             {evidence.Mismatch{Mismatch: caught, Removed: true}, "api-missing warning"},
		"cast, on a listed object":      {evidence.Mismatch{Mismatch: cast, Listed: true}, "api-missing error"},
		"cast, on an unlisted object":   {evidence.Mismatch{Mismatch: cast}, ""},
		"one side of an event":          {evidence.Mismatch{Mismatch: declared{Kind: apiuse.PartialMember, Throws: true, Unnarrowed: true}}, "api-missing warning"},
		"one side, where all had it":    {evidence.Mismatch{Mismatch: declared{Kind: apiuse.PartialMember}, Removed: true}, "api-missing warning"},
		"one side of an event, read":    {evidence.Mismatch{Mismatch: declared{Kind: apiuse.PartialMember, Unnarrowed: true}}, ""},
		"one side, as it always was":    {evidence.Mismatch{Mismatch: declared{Kind: apiuse.PartialMember}}, ""},
		"called, and not a function":    {evidence.Mismatch{Mismatch: declared{Kind: apiuse.NotCallable, Throws: true}, Live: true}, "api-missing error"},
		"an option that is not read":    {evidence.Mismatch{Mismatch: declared{Kind: apiuse.UnknownOption}}, "api-changed warning"},
		"a call with too few arguments": {evidence.Mismatch{Mismatch: declared{Kind: apiuse.TooFewArguments}}, "api-changed warning"},
		"a null":                        {evidence.Mismatch{Mismatch: declared{Kind: apiuse.NullValue}}, "api-changed warning"},
		"a parameter that is only read": {evidence.Mismatch{Mismatch: declared{Kind: apiuse.WrongParameters, Given: 1}}, "api-changed warning"},
		"a parameter that throws":       {evidence.Mismatch{Mismatch: declared{Kind: apiuse.WrongParameters, Given: 1, Throws: true}}, "api-changed error"},
		"a lost object, in a try":       {evidence.Mismatch{Mismatch: declared{Kind: apiuse.Unbound, Throws: true, Caught: true}}, "api-changed warning"},
	} {
		var got []string
		for _, d := range checkMismatch(c.Mismatch) {
			got = append(got, string(d.Rule), string(d.Severity))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMissingMemberGetsANearName(t *testing.T) {
	found := checkMismatch(evidence.Mismatch{Mismatch: apiuse.Mismatch{Kind: apiuse.NoMember, Known: []string{"notify", "setStatus"}}})
	if len(found) != 1 || !strings.HasPrefix(found[0].Fix, "did you mean setStatus?") {
		t.Errorf("got %+v", found)
	}
}

func TestARemovedMemberIsNotToBeTestedFor(t *testing.T) {
	found := checkMismatch(evidence.Mismatch{Mismatch: apiuse.Mismatch{Kind: apiuse.NoMember}, Removed: true})
	if len(found) != 1 || !strings.HasPrefix(found[0].Fix, "use what has taken its place") {
		t.Errorf("got %+v", found)
	}
}

func TestAThrowTakesThePlaceOfItsMissingMember(t *testing.T) {
	for _, c := range []struct {
		message string
		by      evidence.Raiser
		line    int
		same    bool
	}{
		{"ctx.ui.setStatuss is not a function", evidence.ByEngine, 9, true},
		{"Cannot read properties of undefined (reading 'call')", evidence.ByEngine, 4, true},
		{"Cannot read properties of undefined (reading 'call')", evidence.ByEngine, 9, false},
		{"the key is undefined", evidence.ByPackage, 4, false},
	} {
		found := checkMismatch(evidence.Mismatch{Mismatch: apiuse.Mismatch{Kind: apiuse.NoMember, Throws: true, Known: []string{"setStatus"}}},
			evidence.Error{Origin: evidence.Hook, Name: "turn_end", Class: "TypeError", RaisedBy: c.by, Message: c.message, File: "index.ts", Line: c.line})
		thrown := found[len(found)-1]
		if thrown.Rule != report.HandlerError || (len(found) == 1) != c.same || strings.HasPrefix(thrown.Fix, "did you mean setStatus?") != c.same {
			t.Errorf("%q at line %d: got %+v", c.message, c.line, found)
		}
	}
}
