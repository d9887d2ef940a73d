package exporter

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// identity is a certificate for 127.0.0.1 with its key, in memory and in files.
type identity struct {
	tls.Certificate
	certFile, keyFile string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// issue returns an identity that signer has signed, or an authority if signer is nil.
func issue(t *testing.T, name string, signer *identity) *identity {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{loopback().IP},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: signer == nil, BasicConstraintsValid: true,
	}
	parent, parentKey := template, any(private)
	if signer != nil {
		parent, parentKey = signer.Leaf, signer.PrivateKey
	}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, parent, public, parentKey))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	path := filepath.Join(t.TempDir(), name)
	return &identity{must(tls.X509KeyPair(cert, key)), writeFile(t, path+".pem", cert), writeFile(t, path+".key", key)}
}

// client trusts authority, and shows own unless that is nil.
func client(authority, own *identity) *http.Transport {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(authority.Leaf)
	if own != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own.Certificate, nil }
	}
	return &http.Transport{TLSClientConfig: config}
}

func startTLS(t *testing.T, files TLSFiles) *server {
	s := mustListen(t, files)
	s.http.ReadTimeout = time.Hour
	start(t, s)
	return s
}

func wantServed(t *testing.T, what string, s *server, transport *http.Transport, want bool) {
	t.Helper()
	body, err := scrape(s, transport)
	if served := body == testPage; served != want {
		t.Errorf("%s: got %q, %v", what, body, err)
	}
}

func TestTLS(t *testing.T) {
	ca := issue(t, "ca", nil)
	host := issue(t, "host", ca)
	s := startTLS(t, TLSFiles{Cert: host.certFile, Key: host.keyFile})
	wantServed(t, "HTTPS", s, client(ca, nil), true)
	old := client(ca, nil)
	old.TLSClientConfig.MinVersion, old.TLSClientConfig.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	wantServed(t, "TLS 1.1", s, old, false)
	if got := reply(send(t, s, "GET /metrics HTTP/1.0\r\n\r\n")); strings.Contains(got, testPage) {
		t.Errorf("plain HTTP got %q", got)
	}
}

func TestClientCertificates(t *testing.T) {
	ca, other := issue(t, "ca", nil), issue(t, "other", nil)
	host := issue(t, "host", ca)
	s := startTLS(t, TLSFiles{Cert: host.certFile, Key: host.keyFile, ClientCA: ca.certFile})
	wantServed(t, "a known client", s, client(ca, issue(t, "prometheus", ca)), true)
	wantServed(t, "no certificate", s, client(ca, nil), false)
	wantServed(t, "another authority's client", s, client(ca, issue(t, "stranger", other)), false)
}

func TestRenewal(t *testing.T) {
	oldCA, newCA := issue(t, "old", nil), issue(t, "new", nil)
	host, renewed := issue(t, "host", oldCA), issue(t, "host", newCA)
	s := startTLS(t, TLSFiles{Cert: host.certFile, Key: host.keyFile})

	writeFile(t, host.certFile, must(os.ReadFile(renewed.certFile)))
	if s.certificates.load() == nil {
		t.Error("a new certificate was taken with the old key")
	}
	wantServed(t, "half renewed", s, client(oldCA, nil), true)

	// As an editor on Windows would save it.
	writeFile(t, host.keyFile, []byte("\ufeff"+strings.ReplaceAll(string(must(os.ReadFile(renewed.keyFile))), "\n", "\r\n")))
	if err := s.certificates.load(); err != nil {
		t.Fatal(err)
	}
	wantServed(t, "renewed", s, client(newCA, nil), true)
}

func TestBadTLSFiles(t *testing.T) {
	host, other := issue(t, "host", nil), issue(t, "other", nil)
	der := writeFile(t, filepath.Join(t.TempDir(), "host.der"), host.Leaf.Raw)
	missing := filepath.Join(t.TempDir(), "missing")
	for want, files := range map[string]TLSFiles{
		"--tls-cert: open " + missing:                {Cert: missing, Key: host.keyFile},
		"--tls-key: open " + missing:                 {Cert: host.certFile, Key: missing},
		"--tls-client-ca: open " + missing:           {Cert: host.certFile, Key: host.keyFile, ClientCA: missing},
		"--tls-cert: " + der + " is not in PEM form": {Cert: der, Key: host.keyFile},
		"does not match":                             {Cert: host.certFile, Key: other.keyFile},
		"may have been switched":                     {Cert: host.keyFile, Key: host.certFile},
		"holds no certificate":                       {Cert: host.certFile, Key: host.keyFile, ClientCA: host.keyFile},
	} {
		if _, err := listen(Endpoint{Address: loopback(), TLS: files}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
