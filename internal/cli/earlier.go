package cli

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/monorepo/gate"
)

// withdrawEarlier takes away an earlier run's reports and publish order, so that
// nothing says passed if this run ends without its own.
func withdrawEarlier(outputs *outputFlags, out string) {
	outputs.removeEarlier()
	if out != "" {
		_ = gate.Withdraw(out) // A run that gets as far as the folder reports the failure.
	}
}

// removeEarlier removes each file that --report names, if it is a report.
func (o *outputFlags) removeEarlier() {
	for _, file := range o.files {
		_, path, _ := strings.Cut(file, "=")
		if !isReplaceable(path) || !isReport(path) || o.isKnown(path) {
			continue
		}
		// What cannot be removed cannot be replaced, which is reported then.
		if _, err := os.Readlink(path); err == nil {
			_ = os.Truncate(path, 0) // A link must still lead to a file, which --watch knows by its real path.
		} else {
			_ = os.Remove(path)
		}
	}
}

// flagValues finds the values of a flag in a command line that does not parse.
func flagValues(args []string, flag string) (values []string) {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if value, found := strings.CutPrefix(arg, flag+"="); found || i > 0 && args[i-1] == flag {
			values = append(values, value)
		}
	}
	return values
}

// maxRecognized is how much of a file isReport reads.
const maxRecognized = 64 << 20

// reportShapes recognize each format but JSON, in this order: JUnit, Markdown, HTML, SARIF, lcov, and the verdict's
// line that ends the text and the annotations.
var reportShapes = []string{
	`\A<\?xml .*\n<testsuites name="piverify"`,
	`\A## \S+ piverify: `,
	`\A\s*<!doctype html>\n(.*\n){0,12}<title>piverify: `,
	`\A\{\n(.*\n){0,8} *"driver": \{\n *"name": "piverify"`,
	`\A(TN:\nSF:.*\n(FN(DA)?:\d+,.*:\d+(#\d+)?\n|(FNF|FNH|DA|LF|LH):.*\n)*end_of_record\n)+\z`,
	`(\A|\n)[✓✗?–] .*(verif|error|warning|fail).* in [\d.]+ m?s\b.*\n(  .*\n)*\z`,
}

// isReport reports whether piverify wrote the regular file at path as a report.
func isReport(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, maxRecognized)) // What cannot be read is not known to be a report.
	fields := gjson.GetManyBytes(data, "schemaVersion", "status", "confined", "packages")
	isJSON := strings.HasPrefix(string(data), "{") && !slices.ContainsFunc(fields, func(f gjson.Result) bool { return !f.Exists() })
	return isJSON || slices.ContainsFunc(reportShapes, func(shape string) bool { return regexp.MustCompile(shape).Match(data) })
}
