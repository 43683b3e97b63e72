package readme

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Package is what tells the commands that mean one package from those that install others.
type Package struct {
	Name string
	// Repository is the URL or shorthand that its manifest gives, if any.
	Repository string
}

// GitInstalls returns the commands that install the package's repository by Git.
func (p Package) GitInstalls(text string) []Install {
	return slices.DeleteFunc(Installs(text), func(i Install) bool { return i.Route() != Git || p.repositoryIn(i.Source) == "" })
}

// Pinned reports whether a Git source names a tag, a branch or a commit.
func (i Install) Pinned() bool { return parseRepository(i.Source).ref != "" }

// A Flaw is the reason why a command does not install the package.
type Flaw int

// The flaws.
const (
	NoNPMPrefix Flaw = iota // Pi takes the package's name for a path
	NoGitPrefix             // Pi takes the repository for a path
	NoScope                 // npm is asked for another package
	WebPage                 // Pi tries to clone the package's page on npmjs.com
)

// A Mistake is a command that is meant to install the package, and would not.
type Mistake struct {
	Install
	Flaw Flaw
	// Correct is the source that would.
	Correct string
}

var (
	npmSpec      = regexp.MustCompile(`^(@?[^@]*)(@.*)?$`)
	npmPage      = regexp.MustCompile(`^https?://(www\.)?npmjs\.(com|org)/package/`)
	explicitPath = regexp.MustCompile(`^([./~$<]|[A-Za-z]:[\\/]|file:)`)
)

// Mistakes returns the mistakes in a README.
func (p Package) Mistakes(text string) []Mistake {
	installs := Installs(text)
	// A README that has the scope right in one command means another package where it leaves it out, as a fork's does.
	knowsScope := slices.ContainsFunc(installs, func(i Install) bool {
		name, _ := splitSpec(i.Source)
		return i.Route() == NPM && name == p.Name
	})
	var mistakes []Mistake
	for _, i := range installs {
		name, version := splitSpec(i.Source)
		byNPM := "npm:" + p.Name + version
		unscoped := name != p.Name && (name == path.Base(p.Name) || "@"+name == p.Name)
		switch route := i.Route(); {
		case route == NPM && unscoped && !knowsScope:
			mistakes = append(mistakes, Mistake{i, NoScope, byNPM})
		case route == Git && npmPage.ReplaceAllString(i.Source, "") == p.Name:
			mistakes = append(mistakes, Mistake{i, WebPage, "npm:" + p.Name})
		case route != Path || explicitPath.MatchString(i.Source) || i.AfterClone && !strings.ContainsAny(i.Source, "@:"):
		case name == p.Name || unscoped:
			mistakes = append(mistakes, Mistake{i, NoNPMPrefix, byNPM})
		case p.repositoryIn(i.Source) != "":
			mistakes = append(mistakes, Mistake{i, NoGitPrefix, "git:" + p.repositoryIn(i.Source)})
		}
	}
	return mistakes
}

// splitSpec reads a source as [npm:]NAME[@VERSION]. The version keeps its "@".
func splitSpec(source string) (name, version string) {
	m := npmSpec.FindStringSubmatch(strings.TrimPrefix(source, "npm:"))
	return m[1], m[2]
}

// repositoryIn returns HOST/OWNER/NAME[@REF] if a source names the package's repository, or "".
// Of a package that names none, that is any repository with the package's name.
func (p Package) repositoryIn(source string) string {
	given, own := parseRepository(source), parseRepository(p.Repository)
	switch {
	case given.path == "":
		return ""
	case strings.EqualFold(given.path, own.path):
		return own.host + "/" + given.path + given.ref
	case own.path == "" && given.hostGiven && strings.EqualFold(path.Base(given.path), path.Base(p.Name)):
		return given.host + "/" + given.path + given.ref
	}
	return ""
}

type repository struct {
	// ref is empty or starts with "@".
	host, path, ref string
	hostGiven       bool
}

var (
	repositoryURL = regexp.MustCompile(`^(?:git:)?(?:[a-z+]*:?//)?(?:git@)?(?:(github|gitlab|bitbucket):|([\w-]+(?:\.[\w-]+)+)[:/])?` +
		`([\w.-]+(?:/[\w.-]+)+?)(?:/tree/[^@#]*)?/?(?:[@#](.+))?$`)
	shorthandHosts = map[string]string{"": "github.com", "github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
)

func parseRepository(source string) repository {
	m := repositoryURL.FindStringSubmatch(source)
	if m == nil {
		return repository{}
	}
	r := repository{host: m[2], path: strings.TrimSuffix(m[3], ".git"), hostGiven: m[1]+m[2] != ""}
	if r.host == "" {
		r.host = shorthandHosts[m[1]]
	}
	if m[4] != "" {
		r.ref = "@" + m[4]
	}
	return r
}
