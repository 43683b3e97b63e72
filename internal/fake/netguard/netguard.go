// Package netguard is an HTTP proxy on loopback that refuses, and remembers,
// every host that it was not told to allow.
package netguard

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxHosts bounds the hosts that are remembered.
const maxHosts = 100

// A Proxy is a running proxy. Its URL is what HTTP_PROXY and HTTPS_PROXY are set to.
type Proxy struct {
	URL string

	grants    Grants
	loopback  func(port uint16) bool
	server    *http.Server
	transport *http.Transport
	cancel    context.CancelFunc

	mu      sync.Mutex
	refused map[string]bool
	// standIn returns the address of the server that answers in a host's place, or "".
	standIn func(host string) string
}

// Start starts a proxy that allows the granted outside hosts, and the ports on loopback that
// the function allows. What it allows goes through the user's own proxy, if there is one.
func Start(grants Grants, loopback func(port uint16) bool) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot listen on loopback for the sandbox's proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{
		URL:       "http://" + listener.Addr().String(),
		grants:    grants,
		loopback:  loopback,
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment},
		cancel:    cancel,
		refused:   map[string]bool{},
		standIn:   func(string) string { return "" },
	}
	p.server = &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// Close ends the proxy and its tunnels.
func (p *Proxy) Close() {
	p.cancel()
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

// Refused returns the hosts refused since the last call, sorted.
func (p *Proxy) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer clear(p.refused)
	return slices.Sorted(maps.Keys(p.refused))
}

// Redirect sends the requests for some hosts to an address on loopback, even if the host is granted.
// The function returns "" for any other host.
func (p *Proxy) Redirect(standIn func(host string) (address string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standIn = standIn
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	host := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), ".")
	port := cmp.Or(r.URL.Port(), map[string]string{"http": "80", "https": "443"}[r.URL.Scheme])
	number, err := strconv.ParseUint(port, 10, 16)
	p.mu.Lock()
	standIn := p.standIn(host)
	p.mu.Unlock()
	switch {
	case host == "" || err != nil:
		http.Error(w, "this is a proxy", http.StatusBadRequest)
	case standIn != "" && !isLoopback(host):
		serveStandIn(w, r, standIn)
	case isLoopback(host) && !p.loopback(uint16(number)): // Only a client that ignores NO_PROXY asks for these.
		http.Error(w, "piverify's sandbox refused "+r.URL.Host, http.StatusForbidden)
	case !isLoopback(host) && !p.grants.Allows(host, port):
		p.mu.Lock()
		if len(p.refused) < maxHosts {
			p.refused[host] = true
		}
		p.mu.Unlock()
		http.Error(w, "piverify's sandbox refused "+host+": allow it with sandbox.network", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		tunnel(w, r, func() (net.Conn, error) { return p.dial(r.Context(), r.URL.Host) })
	default:
		forward := httputil.ReverseProxy{
			Rewrite:       func(*httputil.ProxyRequest) {},
			Transport:     p.transport,
			FlushInterval: -1,
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				http.Error(w, err.Error(), http.StatusBadGateway)
			},
		}
		forward.ServeHTTP(w, r)
	}
}

// serveStandIn passes a request on to an address. If that breaks the connection, so does the proxy.
func serveStandIn(w http.ResponseWriter, r *http.Request, address string) {
	if r.Method == http.MethodConnect {
		tunnel(w, r, func() (net.Conn, error) { return new(net.Dialer).DialContext(r.Context(), "tcp", address) })
		return
	}
	forward := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address },
		Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	forward.ServeHTTP(w, r)
}

func tunnel(w http.ResponseWriter, r *http.Request, dial func() (net.Conn, error)) {
	remote, err := dial()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = remote.Close() }()
	defer context.AfterFunc(r.Context(), func() { _ = remote.Close() })()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(remote, buffered)
		_ = remote.Close()
	}()
	_, _ = io.Copy(client, remote)
}

// dial connects to address, through the user's own proxy if that applies to it.
func (p *Proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	upstream, err := p.transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: address}})
	if err != nil || upstream == nil {
		return dialer.DialContext(ctx, "tcp", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp", upstream.Host)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	_ = request.Write(conn) // a failure shows in the read
	// The client speaks first in a tunnel, so the reader takes nothing but the response.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %s", response.Status)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}
