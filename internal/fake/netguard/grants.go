package netguard

import (
	"context"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Grants say what may be reached. Each is a host, with a port or else for all ports; a pattern
// such as *.example.com; * for every host; or SocketPrefix and the path of a Unix socket.
type Grants []string

// SocketPrefix starts the grant of a Unix socket.
const SocketPrefix = "unix:"

// NamePort is the port of name servers.
const NamePort = 53

const lookupTimeout = 5 * time.Second

// Sockets returns the paths of the Unix sockets.
func (g Grants) Sockets() (paths []string) {
	for _, grant := range g {
		if socket, found := strings.CutPrefix(grant, SocketPrefix); found {
			paths = append(paths, socket)
		}
	}
	return paths
}

// A hostGrant has no port if it is for all.
type hostGrant struct{ pattern, port string }

func (g Grants) hosts() (hosts []hostGrant) {
	for _, grant := range g {
		if strings.HasPrefix(grant, SocketPrefix) {
			continue
		}
		pattern, port, err := net.SplitHostPort(grant)
		if err != nil {
			pattern = strings.Trim(grant, "[]")
		}
		hosts = append(hosts, hostGrant{strings.ToLower(pattern), port})
	}
	return hosts
}

func (h hostGrant) hasPort(port string) bool { return h.port == "" || h.port == port }

// matches takes all the names of loopback as one.
func (h hostGrant) matches(host string) bool {
	matched, _ := path.Match(h.pattern, host)
	return matched || isLoopback(h.pattern) && isLoopback(host)
}

func isLoopback(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// Allows reports whether a host, given by its name or its address, may be reached on a port.
func (g Grants) Allows(host, port string) bool {
	return slices.ContainsFunc(g.hosts(), func(h hostGrant) bool { return h.hasPort(port) && h.matches(host) })
}

// LeadOutside reports whether any grant is for another machine.
func (g Grants) LeadOutside() bool {
	return slices.ContainsFunc(g.hosts(), func(h hostGrant) bool { return !isLoopback(h.pattern) })
}

// LoopbackPorts returns the ports that may be reached on loopback, with "" for all of them.
func (g Grants) LoopbackPorts() (ports []string) {
	for _, h := range g.hosts() {
		if h.matches("localhost") {
			ports = append(ports, h.port)
		}
	}
	return ports
}

// Reaches is Allows for a client that goes past the proxy, and so shows only an address. Such a client needs a name server too.
func (g Grants) Reaches(address netip.AddrPort) bool {
	port := strconv.Itoa(int(address.Port()))
	if g.Allows(address.Addr().String(), port) || address.Port() == NamePort && g.LeadOutside() {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	return slices.ContainsFunc(g.hosts(), func(h hostGrant) bool {
		if !h.hasPort(port) || address.Addr().IsLoopback() || isLoopback(h.pattern) || strings.Contains(h.pattern, "*") {
			return false
		}
		found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", h.pattern)
		return slices.ContainsFunc(found, func(a netip.Addr) bool { return a.Unmap() == address.Addr() })
	})
}
