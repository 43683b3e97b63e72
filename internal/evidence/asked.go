package evidence

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/yamltext"
)

// Asked is what the package asked its world for.
type Asked struct {
	Wants []Want
	// Fetched are its requests to outside hosts. Unmatched are those for which a stand-in had no reply.
	Fetched, Unmatched []HTTPRequest
	// AnsweredHosts and AnsweredPrograms are those for which a stand-in answered. KeySentTo are the hosts that got [scenario.MadeUpKey].
	AnsweredHosts, AnsweredPrograms, KeySentTo []string
}

// A Want is one thing that the package looked for.
type Want struct {
	Kind WantKind
	// Name is a path as a [Write] has it, for the kinds that are one.
	Name string
	// Found says that this machine has the program, or the world the path.
	Found bool
	// Places are the package's lines on the stack, the innermost first.
	Places []Place
}

// A WantKind says what a Want is for.
type WantKind string

// The kinds of want.
const (
	WantsVariable WantKind = "variable" // it was not set
	WantsProgram  WantKind = "program"  // it was run by name, or looked for on PATH
	WantsHost     WantKind = "host"
	WantsFile     WantKind = "file"
	WantsFolder   WantKind = "folder"
	WantsPath     WantKind = "path" // the package only asked whether it is there
)

// IsPath reports whether the want is for a file or a folder.
func (w Want) IsPath() bool {
	return w.Kind == WantsFile || w.Kind == WantsFolder || w.Kind == WantsPath
}

var credential = regexp.MustCompile(`(KEY|TOKEN|SECRET|PASSWORD)$`)

// IsCredential reports whether the want is for a variable that any made-up value will do for. Another may be a switch or an address.
func (w Want) IsCredential() bool { return w.Kind == WantsVariable && credential.MatchString(w.Name) }

// InWorld returns a path of a [Write] or a [Want] as a world's files have it.
func InWorld(path string) string {
	return scenario.Literal(strings.Replace(path, AgentFolder, "~/.pi/agent/", 1))
}

// WantsOf returns the wants of one kind, by name.
func (n Asked) WantsOf(kind WantKind) []Want {
	wants := slicex.Filter(n.Wants, func(w Want) bool { return w.Kind == kind })
	return slices.SortedFunc(slices.Values(wants), func(a, b Want) int { return strings.Compare(a.Name, b.Name) })
}

// An HTTPRequest is named as a stand-in's reply would match it. Of one that was not made with fetch, only the Host may be known.
type HTTPRequest struct{ Host, Method, Path string }

// plus keeps each want with the places where it was first met.
func (n Asked) plus(more Asked) Asked {
	isNew := func(w Want) bool {
		return !slices.ContainsFunc(n.Wants, func(known Want) bool { return known.Kind == w.Kind && known.Name == w.Name })
	}
	return Asked{
		Wants:   slices.Concat(n.Wants, slicex.Filter(more.Wants, isNew)),
		Fetched: slicex.AppendNew(n.Fetched, more.Fetched...), Unmatched: slicex.AppendNew(n.Unmatched, more.Unmatched...),
		AnsweredHosts: slicex.AppendNew(n.AnsweredHosts, more.AnsweredHosts...), KeySentTo: slicex.AppendNew(n.KeySentTo, more.KeySentTo...),
		AnsweredPrograms: slicex.AppendNew(n.AnsweredPrograms, more.AnsweredPrograms...),
	}
}

// Effects returns those of all the steps together.
func (ts Traces) Effects() (all Effects) {
	for _, t := range ts {
		all = all.Plus(t.Effects)
	}
	return all
}

// RefusedRequests returns what was asked of a host that the sandbox refused.
func (e Effects) RefusedRequests(host string) []HTTPRequest {
	if known := slicex.Filter(e.Fetched, func(r HTTPRequest) bool { return r.Host == host }); len(known) > 0 {
		return known
	}
	return []HTTPRequest{{Host: host}}
}

// Unanswered returns the requests that nothing answered.
func (e Effects) Unanswered() []HTTPRequest {
	return append(slices.Concat(slicex.Map(e.Hosts, e.RefusedRequests)...), e.Unmatched...)
}

// Condition returns the YAML of the `if` that matches the request, as the fields of a reply.
func (r HTTPRequest) Condition() []string {
	if r.Method == "" {
		return nil
	}
	return []string{"if: " + yamltext.Map("method: "+yamltext.Scalar(r.Method), "path: "+yamltext.Scalar(scenario.Literal(r.Path)))}
}

// StandIns returns the line of a config that answers some requests.
func StandIns(requests []HTTPRequest) string {
	const most = 6
	replies := map[string][]string{}
	for _, r := range requests[:min(len(requests), most)] {
		replies[r.Host] = append(replies[r.Host], yamltext.Map(append(r.Condition(), "json: {}")...))
	}
	hosts := slicex.Map(slices.Sorted(maps.Keys(replies)), func(host string) string {
		return yamltext.Scalar(host) + ": " + yamltext.List(replies[host], func(reply string) string { return reply })
	})
	return "world: " + yamltext.Map("http: "+yamltext.Map(hosts...))
}

// IsMadeUpHost reports whether a host is one of those that the tour gives the package.
func IsMadeUpHost(host string) bool { return host == "piverify.invalid" || host == "service.invalid" }
