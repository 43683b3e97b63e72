package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/yamlread"
)

// maxReplyFile is the size of the largest file that a stand-in replies with.
const maxReplyFile = 64 << 20

var hostPattern = regexp.MustCompile(`^[\w*-]+(\.[\w*-]+)*$`)

var loopback = regexp.MustCompile(`(?i)(^|[./])localhost(:|/|$)|(^|/)127\.[\d.]+(:|/|$)`)

// CanStandIn reports whether a stand-in can be named after a host.
func CanStandIn(host string) bool {
	return IsHost(host) && hostPattern.MatchString(host) && !loopback.MatchString(host)
}

func (d *Reader) server(n *node) []Route {
	switch name := n.Key; {
	case !IsHost(name) && !strings.Contains(name, ":"):
		d.variable(n)
	case loopback.MatchString(name):
		d.Fail(n, "a stand-in cannot take the place of a server on this machine",
			"name it by a variable, such as SERVER_URL, and have the package read its address from there.")
	case !hostPattern.MatchString(name):
		d.Fail(n, fmt.Sprintf("%q is not a host", n.Key), "give a name such as api.example.com or *.example.com, with no scheme, port or path.")
	}
	return yamlread.NonEmptyListOf(&d.Decoder, n, d.route)
}

func (d *Reader) route(n *node) Route {
	if n.IsScalar() {
		return Route{Line: n.Line, Status: http.StatusOK, Body: n.Text}
	}
	if from := computed(d, n, (*Reader).route); from != nil {
		return Route{Line: n.Line, From: from}
	}
	d.Object(n, "http reply")
	route := Route{
		Line: n.Line, If: d.optionalMatcher(n.Get("if"), d.fieldsOf(HTTP)), Delay: d.Duration(n.Get("delay"), "ms"),
		Fail:    Failure(d.Choice(n.Get("fail"), string(Refuses), string(Hangs), string(Breaks))),
		Headers: yamlread.MapOf(&d.Decoder, n.Get("headers"), d.Text),
	}
	if route.Fail == Refuses || route.Fail == Hangs {
		d.Forbid(n, "is never sent by a reply that fails so", "remove it, or write `fail: cut`.", "status", "headers", "body", "json", "file", "events")
		return route
	}
	route.Status = cmp.Or(d.Integer(n.Get("status"), 200, 599), http.StatusOK)
	switch body := d.AtMostOne(n, "body", "json", "file", "events"); {
	case body == nil:
	case body.Key == "json":
		route.Body = d.json(body)
	case body.Key == "file":
		route.File = d.replyFile(body)
	case body.Key == "events":
		route.Events = yamlread.NonEmptyListOf(&d.Decoder, body, d.serverEvent)
	default:
		route.Body = d.body(body)
	}
	return route
}

func (d *Reader) replyFile(n *node) string {
	path := d.HostPath(d.NonBlank(n))
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		d.Fail(n, fmt.Sprintf("the reply %q is not a file", n.Text), "give its path relative to this file.")
	} else if info.Size() > maxReplyFile {
		d.Fail(n, fmt.Sprintf("the reply %q is over the limit of %d MiB", n.Text, maxReplyFile>>20), "shorten it.")
	}
	return path
}

func (d *Reader) serverEvent(n *node) ServerEvent {
	if n.IsScalar() {
		return ServerEvent{Data: n.Text}
	}
	d.Object(n, "event")
	return ServerEvent{
		Name: d.NonBlank(n.Get("event")), ID: d.NonBlank(n.Get("id")), Delay: d.Duration(n.Get("delay"), "ms"),
		Data: d.body(d.OneOf(n, "an event", "data")),
	}
}
