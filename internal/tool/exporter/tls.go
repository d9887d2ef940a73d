package exporter

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"sync/atomic"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
)

// maxPEMSize is far above a system's whole bundle of authorities, which has about 200 KiB.
const maxPEMSize = 16 << 20

// TLSFiles names the PEM files of a server.
type TLSFiles struct {
	Cert     string // its certificate, and then any intermediate ones
	Key      string
	ClientCA string // optional: each client must show a certificate that one of these authorities signed
}

// certificates holds what the files last held, so that a renewal needs no restart.
type certificates struct {
	files   TLSFiles
	current atomic.Pointer[tls.Config]
}

func (c *certificates) config(*tls.ClientHelloInfo) (*tls.Config, error) {
	return c.current.Load(), nil
}

// load reads the files. If that fails, the earlier ones stay in use.
func (c *certificates) load() error {
	pair, err := readKeyPair(c.files.Cert, c.files.Key)
	if err != nil {
		return err
	}
	// Without tickets, no client can resume a session that was verified against earlier files.
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
	if c.files.ClientCA != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs, err = readAuthorities(c.files.ClientCA)
		if err != nil {
			return err
		}
	}
	c.current.Store(config)
	return nil
}

func readKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	cert, err := readPEM("--tls-cert", certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM("--tls-key", keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return pair, fault.New(fault.BadInput, "cannot use the certificate %s with the key %s: %w", certFile, keyFile, err).
			Advise("give --tls-cert a certificate and --tls-key its own private key, both in PEM form and without a passphrase")
	}
	return pair, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	text, err := readPEM("--tls-client-ca", path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fault.New(fault.BadInput, "--tls-client-ca: %s holds no certificate", path).
			Advise("give the certificate of the authority that signed those of the clients")
	}
	return pool, nil
}

func readPEM(option, path string) ([]byte, error) {
	text, err := textfile.Read(path, maxPEMSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	if block, _ := pem.Decode([]byte(text)); block == nil {
		return nil, fault.New(fault.BadInput, "%s: %s is not in PEM form", option, path).
			Advise("it needs a whole block from -----BEGIN to -----END; openssl converts DER and PKCS #12 files")
	}
	return []byte(text), nil
}
