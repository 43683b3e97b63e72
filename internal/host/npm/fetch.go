package npm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// ErrNotFound says that a server answered, and has no such package, version or file.
var ErrNotFound = errors.New("not found")

// ErrRefused says that a server answered, and wants another login.
var ErrRefused = errors.New("refused the login")

// The next steps after a registry's fault.
const (
	checkNetwork = "check the network and npm's registry and proxy settings, then run again"
	checkSpeed   = "run again later, or raise npm's fetch-timeout setting"
	checkLogin   = "run `npm login`, or renew the token in .npmrc"
	checkTrust   = "name your certificate authority in npm's cafile setting or in NODE_EXTRA_CA_CERTS"
)

const retryPause = 300 * time.Millisecond

var errSilent = errors.New("no answer in time")

// Open starts a download through the user's proxy, certificates and login for
// that address. It fails when the server is silent for npm's fetch-timeout,
// however long the whole takes.
func (s *Settings) Open(ctx context.Context, address string) (io.ReadCloser, error) {
	return s.open(ctx, address, nil)
}

func (s *Settings) open(ctx context.Context, address string, header http.Header) (io.ReadCloser, error) {
	response, err := s.Get(ctx, address, header)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, statusError(redact(address), response)
	}
	return response.Body, nil
}

// Get is Open for a caller that sends its own headers and wants the response,
// whatever its status. Passing faults are retried as often as npm's fetch-retries says.
func (s *Settings) Get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	retries, _ := strconv.Atoi(s.values["fetch-retries"])
	for attempt := 0; ; attempt++ {
		response, transient, err := s.attempt(ctx, address, header)
		if !transient || attempt >= retries {
			return response, err
		}
		if response != nil {
			_ = response.Body.Close()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func (s *Settings) attempt(ctx context.Context, address string, header http.Header) (_ *http.Response, transient bool, _ error) {
	client, err := s.client()
	if err != nil {
		return nil, false, err
	}
	d := newDownload(ctx, redact(address), s.silence())
	request, err := http.NewRequestWithContext(d.ctx, http.MethodGet, address, nil)
	if err != nil {
		_ = d.Close()
		return nil, false, fmt.Errorf("%s is not a valid address", d.address)
	}
	request.Header.Set("User-Agent", "piverify")
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		defer d.Close()
		return nil, d.ctx.Err() == nil, d.explain(err)
	}
	d.body, response.Body = response.Body, d
	return response, response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests, nil
}

// silence returns how long a server may send nothing. To npm, 0 means no limit.
func (s *Settings) silence() time.Duration {
	if ms, _ := strconv.Atoi(s.values["fetch-timeout"]); ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return 5 * time.Minute
}

func statusError(address string, response *http.Response) error {
	switch response.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		return fmt.Errorf("%s: %w", address, ErrNotFound)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s %w (HTTP %d): %s", address, ErrRefused, response.StatusCode, checkLogin)
	}
	return fmt.Errorf("%s answered HTTP %d: %s", address, response.StatusCode, checkNetwork)
}

// A download is a response's body, with a watchdog that each read puts back.
type download struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	address  string
	silence  time.Duration
	watchdog *time.Timer
	body     io.ReadCloser
}

func newDownload(ctx context.Context, address string, silence time.Duration) *download {
	d := &download{address: address, silence: silence, body: http.NoBody}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.watchdog = time.AfterFunc(silence, func() { d.cancel(errSilent) })
	return d
}

func (d *download) Read(p []byte) (int, error) {
	d.watchdog.Reset(d.silence)
	n, err := d.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.explain(err)
	}
	return n, err
}

func (d *download) Close() error {
	d.watchdog.Stop()
	defer d.cancel(nil)
	return d.body.Close()
}

func (d *download) explain(err error) error {
	if errors.Is(context.Cause(d.ctx), errSilent) {
		return fmt.Errorf("%s sent nothing for %s: %s", d.address, d.silence, checkSpeed)
	}
	if d.ctx.Err() != nil {
		return d.ctx.Err()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("cannot trust %s (%w): %s", d.address, err, checkTrust)
	}
	return fmt.Errorf("cannot reach %s (%w): %s", d.address, err, checkNetwork)
}
