package stub

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/sys/memo"
)

// An authority signs the certificates of stand-ins. Its key never leaves this process.
type authority struct {
	key    *ecdsa.PrivateKey
	root   *x509.Certificate
	signed memo.Map[string, *tls.Certificate]
}

var runAuthority = sync.OnceValues(func() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	root := template("piverify's sandbox")
	root.IsCA, root.BasicConstraintsValid, root.KeyUsage = true, true, x509.KeyUsageCertSign
	data, err := x509.CreateCertificate(rand.Reader, root, root, &key.PublicKey, key)
	if err == nil {
		root, err = x509.ParseCertificate(data)
	}
	return &authority{key: key, root: root}, err
})

func template(name string) *x509.Certificate {
	const lifetime = 30 * 24 * time.Hour
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(lifetime)}
}

func (a *authority) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw})
}

func (a *authority) certificate(ctx context.Context, hosts ...string) (*tls.Certificate, error) {
	return a.signed.Get(ctx, strings.Join(hosts, " "), func() (*tls.Certificate, error) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, err
		}
		leaf := template("stand-in")
		leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
		for _, host := range hosts {
			if address := net.ParseIP(host); address != nil {
				leaf.IPAddresses = append(leaf.IPAddresses, address)
			} else {
				leaf.DNSNames = append(leaf.DNSNames, host)
			}
		}
		data, err := x509.CreateCertificate(rand.Reader, leaf, a.root, &key.PublicKey, a.key)
		return &tls.Certificate{Certificate: [][]byte{data}, PrivateKey: key}, err
	})
}
