package evidence

import (
	"maps"
	"slices"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/yamltext"
)

// Asked is what the package asked its world for.
type Asked struct {
	// Variables are those that it read and that were not set. Commands are the programs that it ran by name, in a shell's line too.
	Variables, Commands []string
	// Fetched are its requests to outside hosts. Unmatched are those for which a stand-in had no reply.
	Fetched, Unmatched []HTTPRequest
}

// An HTTPRequest is named as a stand-in's reply would match it. Of one that was not made with fetch, only the Host may be known.
type HTTPRequest struct{ Host, Method, Path string }

func (n Asked) plus(more Asked) Asked {
	return Asked{
		Variables: slicex.AppendNew(n.Variables, more.Variables...), Commands: slicex.AppendNew(n.Commands, more.Commands...),
		Fetched: slicex.AppendNew(n.Fetched, more.Fetched...), Unmatched: slicex.AppendNew(n.Unmatched, more.Unmatched...),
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
