// Package cordis is the profile of plugins for Pi Harness, which mounts them in Cordis. That host
// is not run: the probe mounts a plugin in the real Cordis inside Pi, with stand-ins for the host's services.
package cordis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/jsonx"
)

const (
	framework = "@deepseek-ai/cordis"
	keyword   = "pi-harness-plugin"
)

// Note is what a report says of every plugin.
const Note = "This Cordis plugin was mounted in the real Cordis inside Pi. Pi Harness's services were stand-ins, and its use of Pi's API was not checked."

func frameworkRange(manifest []byte) string {
	return gjson.GetBytes(manifest, "peerDependencies").Map()[framework].Str
}

// Announces reports whether a manifest says that it is a plugin for Pi Harness. Other hosts use Cordis too.
func Announces(manifest []byte) bool {
	keywords := gjson.GetBytes(manifest, "keywords").Array()
	return frameworkRange(manifest) != "" && slices.ContainsFunc(keywords, func(k gjson.Result) bool { return k.Str == keyword })
}

// IsPlugin reports whether a package with these files is to be verified as a plugin, and not as a package of Pi's.
func IsPlugin(manifest []byte, files []string) bool {
	forPi := func(file string) bool {
		folder, _, _ := strings.Cut(file, "/")
		return slices.Contains([]string{"extensions", "skills", "prompts", "themes"}, folder)
	}
	return frameworkRange(manifest) != "" && !gjson.GetBytes(manifest, "pi").Exists() && (Announces(manifest) || !slices.ContainsFunc(files, forPi))
}

// Peers returns what must be installed with a plugin even where it calls that peer optional.
func Peers(manifest []byte) []string { return []string{framework + "@" + frameworkRange(manifest)} }

// Extension returns the code of the Pi extension that has the probe mount a plugin with a config, which is a JSON value.
func Extension(name string, config any) string {
	plugin := jsonx.String(map[string]any{"name": name, "config": config})
	return fmt.Sprintf("export default (pi) => globalThis[Symbol.for(%q)]?.(pi, __filename, %s);\n", "piverify.cordis", plugin)
}
