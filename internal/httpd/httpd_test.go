package httpd

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"
)

func handle(_ context.Context, r Request) Response {
	if r.Path == "/big" {
		return Text(OK, strings.Repeat("0123456789abcdef", 2<<20))
	}
	return Text(OK, fmt.Sprint(r.Path, " ", r.Gzip))
}

// start returns the server's address, and a function that stops it and waits for it.
func start(t *testing.T, s Server) (string, func()) {
	l, err := Listen(netip.MustParseAddrPort("127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	s.Handle = handle
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		s.Serve(ctx, l)
		close(done)
	}()
	stop := func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return l.Address.String(), stop
}

func send(t *testing.T, address, request string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	io.WriteString(conn, request)
	return conn
}

func rest(conn net.Conn) string {
	data, _ := io.ReadAll(conn)
	return string(data)
}

func TestStandardClient(t *testing.T) {
	address, _ := start(t, Server{})
	response, err := (&http.Client{Transport: new(http.Transport)}).Get("http://" + address + "/big?x=1")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || bytes.Count(body, []byte("0123456789abcdef")) != 2<<20 {
		t.Errorf("got %d bytes, %v", len(body), err)
	}
}

func TestRequests(t *testing.T) {
	address, _ := start(t, Server{})
	for request, want := range map[string][2]string{
		"GET /a?b HTTP/1.0\n\n": {"200", "\r\n\r\n/a false"},
		"\r\nGET http://host/a HTTP/1.1\r\naccept-encoding: br, GZip\r\n\r\n": {"200", "\r\n7\r\n/a true\r\n0\r\n\r\n"},
		"GET / HTTP/1.0\nAccept-Encoding: gzip;q=0\n\n":                       {"200", "/ false"},
		"HEAD / HTTP/1.1\n\n":                        {"200", "chunked\r\n\r\n"},
		"POST / HTTP/1.0\nContent-Length: 4\n\nbody": {"405", "Allowed\n"},
		"hello\n": {"400", "Request\n"},
		"GET /" + strings.Repeat("a", 2*maxHeader): {"431", "Large\n"},
	} {
		if got := rest(send(t, address, request)); !strings.HasPrefix(got, "HTTP/1.1 "+want[0]) || !strings.HasSuffix(got, want[1]) {
			t.Errorf("%.60q: got %q", request, got)
		}
	}
}

func TestStuckClientsLoseTheirPlace(t *testing.T) {
	address, _ := start(t, Server{ReadTimeout: 300 * time.Millisecond, WriteTimeout: 300 * time.Millisecond, Connections: 1})
	mute, deaf := send(t, address, "GET /"), send(t, address, "GET /big HTTP/1.1\n\n")
	if got := rest(send(t, address, "GET /next HTTP/1.0\n\n")); !strings.HasSuffix(got, "/next false") {
		t.Errorf("the next client got %q", got)
	}
	if got := rest(mute); !strings.HasPrefix(got, "HTTP/1.1 408") {
		t.Errorf("half a request got %q", got)
	}
	if strings.HasSuffix(rest(deaf), "\r\n0\r\n\r\n") {
		t.Error("a response that timed out ends like a whole one")
	}
}

func TestStopFreesTheAddress(t *testing.T) {
	address, stop := start(t, Server{ReadTimeout: time.Hour, WriteTimeout: time.Hour})
	send(t, address, "GET /")
	if _, err := send(t, address, "GET /big HTTP/1.1\n\n").Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(netip.MustParseAddrPort(address)); err == nil {
		t.Error("two listeners share an address")
	}
	stop()
	l, err := Listen(netip.MustParseAddrPort(address))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
}

func FuzzReadRequest(f *testing.F) {
	f.Add("GET http://a/b?c HTTP/1.1\r\nAccept-Encoding: gzip;q=0.5\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if r, status := readRequest(strings.NewReader(text)); status == OK && (r.method != "GET" && r.method != "HEAD" || strings.Contains(r.Path, "?")) {
			t.Errorf("accepted %+v", r)
		}
	})
}
