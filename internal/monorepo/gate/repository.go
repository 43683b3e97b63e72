package gate

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"
)

// onGitHub matches each way in which npm lets a manifest name a GitHub repository. Its group is OWNER/NAME.
var onGitHub = regexp.MustCompile(
	`^(?:github:|(?:[a-z+]+://)?(?:[^@/]+@)?(?i:(?:www\.)?github\.com)[:/])?([\w-]+/[\w.-]+?)(?:\.git)?/?(?:#.*)?$`)

// RepositoryWarning says why trusted publishing from the GitHub repository OWNER/NAME would refuse the release,
// or returns "". The registry compares the names with their case.
func (r Release) RepositoryWarning(repository string) string {
	field := gjson.GetBytes(r.Tarball.Manifest.Raw, "repository")
	address := cmp.Or(field.Get("url").Str, field.Str)
	match := onGitHub.FindStringSubmatch(address)
	if repository == "" || !r.entry(nil).Publish || match != nil && match[1] == repository {
		return ""
	}
	return fmt.Sprintf("Warning: npm's trusted publishing would refuse %s, whose repository.url is %s. Set it to %s.",
		r.Tarball.Manifest.Name, cmp.Or(address, "missing"), "git+https://github.com/"+repository+".git")
}
