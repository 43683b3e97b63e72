package pack

import (
	"os"
	"regexp"
	"slices"
)

const (
	// nestedVariable tells a piverify that a pack script starts not to pack in turn.
	nestedVariable = "PIVERIFY_PACKING"
	// destinationVariable tells a custom command where its tarball may go.
	destinationVariable = "PIVERIFY_PACK_DESTINATION"
)

// callerState matches what a surrounding `npm publish`, `npm run` or `pnpm -r`
// exports about its own job. Inherited, it would make the packer write nothing,
// pack other packages, or hide its errors. Registry settings are not among it.
var callerState = regexp.MustCompile(`(?i)^(npm_(package|lifecycle)_.*|npm_command|` +
	`p?npm_config_(dry.run|workspaces?|include.workspace.root|workspace.root|recursive|filter|global|location|local.prefix|` +
	`pack.destination|json|parseable|loglevel|silent|reporter|call|package|argv))=`)

// environment returns the author's own environment, which pack scripts need, less the caller's state.
func environment(offline bool) []string {
	env := slices.DeleteFunc(os.Environ(), callerState.MatchString)
	env = append(env, nestedVariable+"=1", "npm_config_update_notifier=false", "COREPACK_ENABLE_AUTO_PIN=0")
	if offline {
		env = append(env, "npm_config_offline=true", "COREPACK_ENABLE_NETWORK=0", "YARN_ENABLE_NETWORK=0")
	}
	return env
}
