package render

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// lcov writes a tracefile with a record for each file whose functions were measured.
func lcov(r *report.Report, opts Options) (string, error) {
	var out strings.Builder
	for _, p := range r.Packages {
		if p.Coverage == nil {
			continue
		}
		for _, file := range p.Coverage.Files {
			// A package outside the repository keeps its own folder, and one with no folder goes by its name.
			name := cmp.Or(repoPath(opts, p, file.File), Plain(path.Join(cmp.Or(p.Dir, p.Name), file.File)))
			fmt.Fprintf(&out, "TN:\nSF:%s\n%send_of_record\n", name, lcovCounts(file))
		}
	}
	return out.String(), nil
}

// lcovCounts also gives each function's first line as a line of code, since most readers of the format count only lines.
func lcovCounts(file report.FileCoverage) string {
	var declared, called, lines strings.Builder
	taken, hits := map[string]int{}, map[int]int{}
	for ran, functions := range [][]report.Function{file.NotRun, file.Run} {
		for _, f := range functions {
			// A name must be unique in its file, and ends at a comma.
			name := fmt.Sprintf("%s:%d", strings.ReplaceAll(Plain(f.Name), ",", ";"), f.Line)
			if taken[name]++; taken[name] > 1 {
				name = fmt.Sprintf("%s#%d", name, taken[name])
			}
			fmt.Fprintf(&declared, "FN:%d,%s\n", f.Line, name)
			fmt.Fprintf(&called, "FNDA:%d,%s\n", ran, name)
			hits[f.Line] = ran
		}
	}
	linesHit := 0
	for _, line := range slices.Sorted(maps.Keys(hits)) {
		fmt.Fprintf(&lines, "DA:%d,%d\n", line, hits[line])
		linesHit += hits[line]
	}
	return fmt.Sprintf("%s%sFNF:%d\nFNH:%d\n%sLF:%d\nLH:%d\n", &declared, &called, file.Functions.Total, file.Functions.Ran, &lines, len(hits), linesHit)
}
