package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

const maxKnownSize = 64 << 20

// readKnown reads the report that --known names. It returns nil for no path.
func readKnown(path string) (known *report.Report, err error) {
	if path == "" {
		return nil, nil
	}
	mistake := func(message string) error {
		return &report.InputError{File: path, Message: message, Fix: "give --known a file that `piverify --report json=FILE` wrote."}
	}
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(file, maxKnownSize+1))
	}
	if pathErr, is := errors.AsType[*fs.PathError](err); is {
		return nil, mistake("cannot read the known report: " + pathErr.Err.Error())
	}
	if len(data) > maxKnownSize {
		return nil, mistake(fmt.Sprintf("the known report is larger than %d MiB", maxKnownSize>>20))
	}
	switch err := json.Unmarshal(fsx.Text(data), &known); {
	case known != nil && known.SchemaVersion > report.SchemaVersion:
		return nil, &report.InputError{File: path, Message: "a newer piverify wrote this report", Fix: "upgrade piverify, or write the report again."}
	case err != nil:
		return nil, mistake("this is no JSON report: " + err.Error())
	case known == nil || known.SchemaVersion < 1 || known.Status == "":
		return nil, mistake("this JSON is no report of piverify's")
	}
	return known, nil
}
