package inspect

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// A cause is a fault that may be behind something that went wrong in Pi.
type cause struct {
	report.Finding
	explains func(symptom report.Finding) bool
	// reported says that the tarball's findings have it already.
	reported bool
}

// explain returns the causes, and the symptoms that none of them explains.
func (r *run) explain(causes []cause) []report.Finding {
	var findings []report.Finding
	explained := make([]bool, len(r.symptoms))
	for _, c := range causes {
		for i, symptom := range r.symptoms {
			if !isSymptom(symptom) || !c.explains(symptom) {
				continue
			}
			c.Severity = report.Error // it has happened, so it is a doubt no more
			explained[i] = explained[i] || r.fails(c.Finding)
		}
		if r.fails(c.Finding) {
			r.result.causes = append(r.result.causes, c)
		}
		if !c.reported {
			findings = append(findings, c.Finding)
		}
	}
	for i, symptom := range r.symptoms {
		// One line that throws under several hooks is one fault.
		repeats := func(f report.Finding) bool {
			return f.Rule == symptom.Rule && f.File == symptom.File && f.Line == symptom.Line && f.Line > 0 && thrownText(f) == thrownText(symptom)
		}
		if !explained[i] && !slices.ContainsFunc(findings, repeats) {
			findings = append(findings, r.advise(symptom))
		}
	}
	return findings
}

func isSymptom(f report.Finding) bool {
	return f.Rule == report.LoadFailed || f.Rule == report.HandlerError || f.Rule == report.Crash
}

// advise gives a better fix for a file that Pi took for an extension only because of where it lies.
func (r *run) advise(symptom report.Finding) report.Finding {
	if symptom.Rule != report.LoadFailed || !strings.Contains(symptom.Message, "valid factory function") && !incidental.MatchString(symptom.File) {
		return symptom
	}
	if _, root := r.layout.source(extensions, symptom.File); root != "" && root != symptom.File && r.loaded != nil && slices.Contains(r.loaded.broken, symptom.File) {
		symptom.Fix = "Pi loads every .ts and .js file in " + root + " as an extension. If this is none, move it into a subfolder, " +
			`leave it out of the tarball, or add "!` + symptom.File + `" to pi.extensions; otherwise export a function by default.`
	}
	return symptom
}

// manifestCauses returns the tarball's faults that make Pi fail.
func (r *run) manifestCauses() []cause {
	var causes []cause
	for _, f := range r.failing(report.ManifestInvalid, report.LocalDependency) {
		explains := func(symptom report.Finding) bool { return failedToImport(symptom, f.Name) }
		if f.Rule == report.ManifestInvalid {
			// Pi trips over the manifest before any of the package's code runs.
			explains = func(symptom report.Finding) bool {
				return len(r.layout.invalid) > 0 && symptom.File == "" && !r.result.Loaded
			}
		}
		causes = append(causes, cause{Finding: f, explains: explains, reported: true})
	}
	return causes
}

func thrownText(symptom report.Finding) string {
	_, text, _ := strings.Cut(symptom.Message, ": ")
	return text
}

func evidence(symptom report.Finding) string {
	return strings.ReplaceAll(symptom.Message+"\n"+symptom.Detail, `\`, "/")
}
