package exporter

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
)

// The limits on clients, which docs/monitoring.md states.
const (
	readTimeout    = 5 * time.Second
	writeTimeout   = time.Minute
	maxConnections = 256      // further ones wait
	maxHeaderBytes = 64 << 10 // browsers with many cookies send a few kilobytes
)

// shutdownGrace is how long responses under way may take once the server stops.
const shutdownGrace = time.Second

// Endpoint says where and how the pages are served.
type Endpoint struct {
	Address *net.TCPAddr // nil is 127.0.0.1:9315
	TLS     TLSFiles     // without a Cert, plain HTTP
}

// ParseAddress reads HOST:PORT. An empty HOST stands for every address, but the port must be given.
func ParseAddress(text string) (*net.TCPAddr, error) {
	const forms = "write it as 127.0.0.1:9315, [::1]:9315 or :9315"
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return nil, fault.New(fault.BadInput, "%q is not of the form HOST:PORT", text).Advise(forms)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fault.New(fault.BadInput, "%q does not end in a colon and a port from 0 to 65535", text).Advise(forms)
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return nil, fault.New(fault.BadInput, "cannot find the address of %q: %w", host, err).Advise("give its IP address")
	}
	return address, nil
}

type server struct {
	http         http.Server
	listener     net.Listener
	certificates *certificates // nil without TLS
}

// listen reads the TLS files and takes the address. Call serve next, which frees it again.
func listen(endpoint Endpoint) (*server, error) {
	s := &server{http: http.Server{
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: log.New(io.Discard, "", 0), // or any client could fill the log
	}}
	s.http.SetKeepAlivesEnabled(false) // an idle client would hold one of the connections
	if endpoint.TLS.Cert != "" {
		s.certificates = &certificates{files: endpoint.TLS}
		if err := s.certificates.load(); err != nil {
			return nil, err
		}
	}
	socket, err := bind(endpoint.Address)
	if err != nil {
		return nil, err
	}
	s.listener = netutil.LimitListener(socket, maxConnections)
	if s.certificates != nil {
		s.listener = tls.NewListener(s.listener, &tls.Config{GetConfigForClient: s.certificates.config})
	}
	return s, nil
}

func bind(address *net.TCPAddr) (net.Listener, error) {
	if address == nil {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 9315}
	}
	network := "tcp"
	if address.IP.To4() != nil {
		network = "tcp4" // or 0.0.0.0 would take the IPv6 addresses too
	}
	socket, err := net.ListenTCP(network, address)
	if err == nil {
		return socket, nil
	}
	if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		err = failed.Err // without the address a second time
	}
	if errors.Is(err, os.ErrPermission) {
		return nil, fault.New(fault.Permission, "cannot listen on %s: %w", address, err).Advise("choose a port above 1023")
	}
	return nil, fault.New(fault.Failed, "cannot listen on %s: %w", address, err).Advise("choose a free port, on an address of this host")
}

// url has the port that the system chose, if 0 was asked for.
func (s *server) url() string {
	if s.certificates != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// logTo reports the connections that fail, such as in their TLS handshake.
func (s *server) logTo(to watch.Log) { s.http.ErrorLog = log.New(noteWriter{to}, "", 0) }

type noteWriter struct{ log watch.Log }

func (w noteWriter) Write(line []byte) (int, error) {
	w.log.Notef("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}

// serve answers until ctx ends. It then closes the listener and every connection.
func (s *server) serve(ctx context.Context, handler http.Handler) error {
	s.http.Handler = handler
	s.http.BaseContext = func(net.Listener) context.Context { return ctx }
	defer s.http.Close()
	ended := make(chan error, 1)
	go func() { ended <- s.http.Serve(s.listener) }()
	select {
	case err := <-ended:
		return fmt.Errorf("cannot serve on %s: %w", s.listener.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	_ = s.http.Shutdown(grace) // Close ends the responses that take longer
	<-ended
	return nil
}
