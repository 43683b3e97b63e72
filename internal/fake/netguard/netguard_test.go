package netguard

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
)

func TestProxy(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "tunnelled") }))
	defer secure.Close()
	// The user's own proxy stands for the outside: it answers for every host, and sends every tunnel to secure.
	outside, err := Start(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer outside.Close()
	outside.transport.Proxy = http.ProxyURL(nil)
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			_, _ = io.WriteString(w, "forwarded")
			return
		}
		r.URL.Host = secure.Listener.Addr().String()
		tunnel(w, r, func() (net.Conn, error) { return outside.dial(r.Context(), r.URL.Host) })
	}))
	defer users.Close()

	guard, err := Start([]string{"API.allowed.test", "*.wild.test"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	guard.transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(users.URL) }
	transport := secure.Client().Transport.(*http.Transport)
	transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(guard.URL) }
	transport.TLSClientConfig.ServerName = "127.0.0.1"

	for address, want := range map[string]string{
		"http://api.allowed.test/":  "forwarded",
		"https://api.allowed.test/": "tunnelled",
		"https://a.wild.test:8443/": "tunnelled",
		"http://allowed.test/":      "",
		"https://Other.test/":       "",
	} {
		var got []byte
		if response, err := secure.Client().Get(address); err == nil {
			if response.StatusCode == http.StatusOK {
				got, _ = io.ReadAll(response.Body)
			}
			_ = response.Body.Close()
		}
		if string(got) != want {
			t.Errorf("%s gave %q, want %q", address, got, want)
		}
	}
	if got := guard.Refused(); !slices.Equal(got, []string{"allowed.test", "other.test"}) || len(guard.Refused()) > 0 {
		t.Errorf("refused %v", got)
	}
}
