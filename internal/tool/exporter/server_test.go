package exporter

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const testPage = "infiniband_sweep_success 1\n"

func loopback() *net.TCPAddr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func mustListen(t *testing.T, files TLSFiles) *server {
	t.Helper()
	s, err := listen(Endpoint{Address: loopback(), TLS: files})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// start serves testPage, and returns a function that stops the server and waits for it.
func start(t *testing.T, s *server) (stop func()) {
	site := NewSite()
	site.Publish(&Page{summary: []byte(testPage)})
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.serve(ctx, site); err != nil {
			t.Error(err)
		}
	})
	stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func send(t *testing.T, s *server, request string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", s.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	io.WriteString(conn, request)
	return conn
}

// reply is all that comes until the server closes the connection.
func reply(conn net.Conn) string {
	data, _ := io.ReadAll(conn)
	return string(data)
}

func TestParseAddress(t *testing.T) {
	for _, text := range []string{"127.0.0.1:9315", ":80", "[::1]:65535", "0.0.0.0:0"} {
		if got, err := ParseAddress(text); err != nil || got.String() != text {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	// Package net alone would take several of these for a random port on every address.
	for _, text := range []string{"", ":", "9315", "127.0.0.1", "127.0.0.1:", ":65536", ":-1", ":http"} {
		if got, err := ParseAddress(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestRequests(t *testing.T) {
	s := mustListen(t, TLSFiles{})
	s.http.ReadTimeout = time.Hour
	start(t, s)
	const host = " HTTP/1.1\r\nHost: x\r\n"
	for _, c := range []struct{ request, status, holds string }{
		{"GET /metrics?a=b" + host, "200", "\r\n\r\n" + testPage},
		{"GET /metrics HTTP/1.0\r\n", "200", "Content-Type: " + ContentType},
		{"GET /metrics" + host + "Accept-Encoding: br, GZip\r\n", "200", "Content-Encoding: gzip"},
		{"GET /metrics" + host + "Accept-Encoding: gzip;q=0\r\n", "200", "\r\n\r\n" + testPage},
		{"HEAD /metrics" + host, "200", "Content-Type: " + ContentType},
		{"GET /" + host, "200", "the metrics are at /metrics"},
		{"GET /other" + host, "404", "the metrics are at /metrics"},
		{"POST /metrics" + host, "405", "Allow: GET, HEAD"},
		{"hello\r\n", "400", ""},
		{"GET /" + strings.Repeat("a", 2*maxHeaderBytes) + host, "431", ""},
	} {
		got := reply(send(t, s, c.request+"\r\n"))
		if !strings.Contains(got, " "+c.status+" ") || !strings.Contains(got, c.holds) {
			t.Errorf("%.60q: got %q", c.request, got)
		}
	}
}

func TestLimitsAreThoseOfTheManual(t *testing.T) {
	s := mustListen(t, TLSFiles{})
	defer s.listener.Close()
	manual, err := os.ReadFile("../../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	whole := func(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) + " s" }
	for _, limit := range []string{
		whole(s.http.ReadTimeout) + " to ask", whole(s.http.WriteTimeout) + " to read", strconv.Itoa(maxConnections) + " clients are served at once",
	} {
		if !strings.Contains(string(manual), limit) {
			t.Errorf("the manual does not say %q", limit)
		}
	}
}

func TestSilentClientIsDropped(t *testing.T) {
	s := mustListen(t, TLSFiles{})
	s.http.ReadTimeout = time.Millisecond
	start(t, s)
	if got := reply(send(t, s, "")); strings.Contains(got, testPage) {
		t.Errorf("got %q", got)
	}
}

func TestStopFreesTheAddress(t *testing.T) {
	s := mustListen(t, TLSFiles{})
	s.http.ReadTimeout = time.Hour
	stop := start(t, s)
	address := s.listener.Addr().(*net.TCPAddr)
	_, err := listen(Endpoint{Address: address})
	if want := "cannot listen on " + address.String() + ": address already in use"; err == nil || err.Error() != want {
		t.Errorf("a second listener: %v", err)
	}
	stuck := send(t, s, "GET /")
	if _, err := scrape(s, new(http.Transport)); err != nil { // by now the first connection is accepted too
		t.Fatal(err)
	}
	stop()
	reply(stuck) // returns only if the server has closed it
	if _, err := s.listener.Accept(); err == nil {
		t.Error("the listener is still open")
	}
}

func scrape(s *server, transport *http.Transport) (string, error) {
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(s.url() + "/metrics")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
