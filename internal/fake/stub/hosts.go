package stub

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Hosts starts a server that answers HTTP and HTTPS on one port, for any host. The names are for a client that gives none, as for an address.
func Hosts(names []string, handle Handler) (*Server, error) {
	authority, err := runAuthority()
	if err != nil {
		return nil, fmt.Errorf("cannot make a certificate for the stand-ins: %w", err)
	}
	config := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName == "" {
			return authority.certificate(hello.Context(), names...)
		}
		return authority.certificate(hello.Context(), hello.ServerName)
	}}
	return serve(handle, func(listener net.Listener) net.Listener { return eitherListener{listener, config} })
}

// An eitherListener takes connections with TLS and without.
type eitherListener struct {
	net.Listener
	config *tls.Config
}

func (l eitherListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// The choice waits for the first read, so that a silent client holds up no other.
	return eitherConn{conn, sync.OnceValue(func() net.Conn {
		const handshake = 0x16
		peeked := peekedConn{conn, bufio.NewReader(conn)}
		if first, _ := peeked.reader.Peek(1); len(first) == 1 && first[0] == handshake {
			return tls.Server(peeked, l.config)
		}
		return peeked
	})}, nil
}

type eitherConn struct {
	net.Conn
	chosen func() net.Conn
}

func (c eitherConn) Read(data []byte) (int, error)  { return c.chosen().Read(data) }
func (c eitherConn) Write(data []byte) (int, error) { return c.chosen().Write(data) }

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

// systemRoots are where Debian, Red Hat, SUSE, and Alpine and macOS keep the authorities that they trust.
var systemRoots = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// Trust writes files into dir, and returns the variables that make programs trust [Hosts] beside what they did in an environment.
func Trust(dir string, getenv func(string) string) (map[string]string, error) {
	authority, err := runAuthority()
	if err != nil {
		return nil, err
	}
	write := func(name string, others ...string) string {
		var trusted []byte
		for i := 0; i < len(others) && trusted == nil; i++ {
			trusted, _ = os.ReadFile(others[i])
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), slices.Concat(authority.pem(), trusted), 0o644))
		return filepath.Join(dir, name)
	}
	extra, all := write("extra-ca.pem", getenv("NODE_EXTRA_CA_CERTS")), write("ca.pem", append([]string{getenv("SSL_CERT_FILE")}, systemRoots...)...)
	return map[string]string{
		"NODE_EXTRA_CA_CERTS": extra, "DENO_CERT": extra,
		"SSL_CERT_FILE": all, "CURL_CA_BUNDLE": all, "GIT_SSL_CAINFO": all, "REQUESTS_CA_BUNDLE": all, "AWS_CA_BUNDLE": all,
	}, err
}
