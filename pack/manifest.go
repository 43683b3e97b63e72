package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/report"
)

const manifestFile = "package.json"

// A Manifest is a package.json, read as npm reads it.
type Manifest struct {
	Name, Version        string
	Private              bool
	Scripts              map[string]string
	Dependencies         map[string]string
	PeerDependencies     map[string]string
	OptionalDependencies map[string]string
	DevDependencies      map[string]string
	// Raw is the file as UTF-8 JSON with its lines in place. It has no byte
	// order mark, and of a repeated key only the last, which is the one npm sees.
	Raw []byte
}

// ReadManifest reads the package.json in dir. One that does not parse is a finding.
func ReadManifest(dir string) (*Manifest, []report.Finding, error) {
	path := filepath.Join(dir, manifestFile)
	data, err := readCapped(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil, &report.InputError{
			Message: "there is no package.json in " + dir,
			Fix:     "name a package's folder, a monorepo's root, a .tgz, or npm:NAME.",
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	manifest, findings := parseManifest(data)
	return manifest, findings, nil
}

func readCapped(path string) ([]byte, error) {
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxManifestSize+1))
	if len(data) > MaxManifestSize {
		return nil, fmt.Errorf("it is larger than piverify's limit of %d MiB; move its data into another file", MaxManifestSize>>20)
	}
	return data, err
}

func parseManifest(data []byte) (*Manifest, []report.Finding) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if fault, found := syntaxFault(data); found {
		return nil, []report.Finding{fault}
	}
	raw := withoutShadowedKeys(bytes.ToValidUTF8(data, []byte("\ufffd")))
	fields := gjson.ParseBytes(raw).Map()
	return &Manifest{
		Name:                 fields["name"].Str,
		Version:              fields["version"].Str,
		Private:              truthy(fields["private"]),
		Scripts:              stringMap(fields["scripts"]),
		Dependencies:         stringMap(fields["dependencies"]),
		PeerDependencies:     stringMap(fields["peerDependencies"]),
		OptionalDependencies: stringMap(fields["optionalDependencies"]),
		DevDependencies:      stringMap(fields["devDependencies"]),
		Raw:                  raw,
	}, nil
}

// truthy follows JavaScript: npm refuses to publish even with "private": "false".
func truthy(value gjson.Result) bool {
	return value.Type == gjson.True || value.Type == gjson.JSON || value.Str != "" || value.Num != 0
}

func stringMap(object gjson.Result) map[string]string {
	values := map[string]string{}
	for key, value := range object.Map() {
		if value.Type == gjson.String {
			values[key] = value.Str
		}
	}
	return values
}

// Line returns the line of the value at a path of keys and list indexes, such
// as "pi", "extensions", "0". Where the path ends early it is the line of the
// last part that exists, or 0.
func (m *Manifest) Line(path ...string) int { return jsonx.Line(m.Raw, path...) }

// RunsScripts reports whether packing runs code of the package, which may change files that others share.
func (m *Manifest) RunsScripts() bool { return len(m.packScripts()) > 0 }

// packScripts lists the scripts that a packer may run; older ones run prepublish.
func (m *Manifest) packScripts() []string {
	var names []string
	for _, name := range []string{"prepublish", "prepack", "prepare", "postpack"} {
		if m.Scripts[name] != "" {
			names = append(names, name)
		}
	}
	return names
}

// The forms that npm can install. Capitals are left in for old packages.
var (
	namePattern    = regexp.MustCompile(`^(@[\w~'!()*-][\w.~'!()*-]*/[\w~'!()*-]|[A-Za-z0-9~'!()*-])[\w.~'!()*-]*$`)
	versionPattern = regexp.MustCompile(`^[\s=v]*\d+\.\d+\.\d+(-?[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z.-]+)?\s*$`)
)

// identityFaults says why npm could not publish the package under its name and version.
func (m *Manifest) identityFaults() []report.Finding {
	var findings []report.Finding
	for _, field := range []struct {
		key, value, example string
		pattern             *regexp.Regexp
	}{
		{"name", m.Name, "pi-greeter", namePattern},
		{"version", m.Version, "1.0.0", versionPattern},
	} {
		if field.pattern.MatchString(field.value) {
			continue
		}
		message := fmt.Sprintf("package.json has no %q, and npm needs one to publish.", field.key)
		if written := gjson.GetBytes(m.Raw, field.key); written.Exists() {
			message = fmt.Sprintf("%s is not a %s that npm accepts.", strings.TrimSpace(written.Raw), field.key)
		}
		fix := fmt.Sprintf("write it like %q: %q.", field.key, field.example)
		findings = append(findings, report.ManifestInvalid.Finding(message, fix).At(manifestFile, m.Line(field.key)))
	}
	return findings
}
