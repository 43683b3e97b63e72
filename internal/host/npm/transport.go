package npm

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// maxSockets is how many requests npm makes at once.
const maxSockets = 15

// loginTransport picks the login for each request by its own address, so that
// a redirect never carries one to another host.
type loginTransport struct {
	settings  *Settings
	plain     http.RoundTripper
	certified map[string]http.RoundTripper // with a client certificate, by config prefix
}

func (t loginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if login := t.settings.authorization(request.URL); login != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", login)
	}
	for _, prefix := range loginPrefixes(request.URL) {
		if transport, ok := t.certified[prefix]; ok {
			return transport.RoundTrip(request)
		}
	}
	return t.plain.RoundTrip(request)
}

func (s *Settings) newClient() (*http.Client, error) {
	trust, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	plain := &http.Transport{Proxy: s.proxy(), TLSClientConfig: trust, MaxIdleConnsPerHost: maxSockets, IdleConnTimeout: 10 * time.Second}
	transport := loginTransport{settings: s, plain: plain, certified: map[string]http.RoundTripper{}}
	for key, file := range s.values {
		prefix, ok := strings.CutSuffix(key, "certfile")
		if !ok {
			continue
		}
		// npm ignores a pair that it cannot read; the registry's refusal then says so.
		if pair, err := tls.LoadX509KeyPair(file, s.get(prefix+"keyfile")); err == nil {
			certified := plain.Clone()
			certified.TLSClientConfig.Certificates = []tls.Certificate{pair}
			transport.certified[prefix] = certified
		}
	}
	return &http.Client{Transport: transport}, nil
}

// proxy follows npm, where a configured proxy serves both schemes and outranks the variables.
func (s *Settings) proxy() func(*http.Request) (*url.URL, error) {
	secure := cmp.Or(s.get("https-proxy"), s.get("proxy"), s.variables["https_proxy"], s.variables["HTTPS_PROXY"])
	choose := (&httpproxy.Config{
		HTTPSProxy: secure,
		HTTPProxy:  cmp.Or(secure, s.variables["http_proxy"], s.variables["HTTP_PROXY"]),
		NoProxy:    s.NoProxy(),
	}).ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

// tlsConfig trusts the system's authorities and those that npm and Node were told of.
func (s *Settings) tlsConfig() (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(pem(s.get("ca"))))
	for _, file := range []string{s.get("cafile"), s.variables["NODE_EXTRA_CA_CERTS"]} {
		if data, err := os.ReadFile(file); err == nil {
			roots.AppendCertsFromPEM(data)
		}
	}
	trust := &tls.Config{
		RootCAs:            roots,
		InsecureSkipVerify: s.values["strict-ssl"] == "false", //nolint:gosec // the user's own npm setting
	}
	if s.get("cert") != "" && s.get("key") != "" {
		pair, err := tls.X509KeyPair([]byte(pem(s.get("cert"))), []byte(pem(s.get("key"))))
		if err != nil {
			return nil, fmt.Errorf("npm's cert and key settings are not a valid pair: %w", err)
		}
		trust.Certificates = []tls.Certificate{pair}
	}
	return trust, nil
}

// pem restores the line ends of a certificate that was written on one line.
func pem(value string) string { return strings.ReplaceAll(value, `\n`, "\n") }
