// Package httpd answers GET and HEAD over HTTP/1, one request on each connection. It stands in for
// net/http, which would link the C library into a plain "go build" and slow the start of every command.
package httpd

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Status is the code and phrase of a response.
type Status string

// The statuses.
const (
	OK          Status = "200 OK"
	NotFound    Status = "404 Not Found"
	Unavailable Status = "503 Service Unavailable"

	badRequest       Status = "400 Bad Request"
	methodNotAllowed Status = "405 Method Not Allowed"
	requestTimeout   Status = "408 Request Timeout"
	headerTooLarge   Status = "431 Request Header Fields Too Large"
)

// Response is the answer to a Request.
type Response struct {
	Status      Status
	ContentType string
	Gzipped     bool            // Body writes that coding
	Body        func(io.Writer) // need not check for errors
}

// Text returns a response of plain text.
func Text(status Status, text string) Response {
	return Response{Status: status, ContentType: "text/plain; charset=utf-8", Body: func(w io.Writer) { io.WriteString(w, text) }}
}

// Server holds a handler and the limits on its clients. A limit of zero means the default.
type Server struct {
	Handle func(context.Context, Request) Response

	ReadTimeout  time.Duration // for the whole request; 5 s
	WriteTimeout time.Duration // for the whole response; 1 min
	Connections  int           // at once; 256. Further ones wait
}

const (
	// linger is how long the rest of a refused request is read, since closing on it would lose the response.
	linger = 500 * time.Millisecond
	// grace is how long responses under way may take once the server stops.
	grace = time.Second
	// backOff is the pause after a failed accept, such as for want of descriptors.
	backOff = 50 * time.Millisecond

	bufferSize = 64 << 10
)

// Serve answers on l until ctx ends. It then closes l and every connection.
func (s Server) Serve(ctx context.Context, l *Listener) {
	context.AfterFunc(ctx, func() { _ = l.Close() }) // which ends accept
	slots := make(chan struct{}, cmp.Or(s.Connections, 256))
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		slots <- struct{}{}
		conn, err := l.accept()
		if err != nil {
			<-slots
			time.Sleep(backOff)
			continue
		}
		running.Go(func() {
			s.serve(ctx, conn)
			<-slots
		})
	}
}

// serve ignores errors, since a client that has gone cannot be told.
func (s Server) serve(ctx context.Context, conn *os.File) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(cmp.Or(s.ReadTimeout, 5*time.Second)))
	defer context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		time.AfterFunc(grace, func() { _ = conn.Close() })
	})()

	request, status := readRequest(conn)
	response := Text(status, string(status)+"\n")
	if status == OK {
		response = s.Handle(ctx, request)
	}
	_ = conn.SetWriteDeadline(time.Now().Add(cmp.Or(s.WriteTimeout, time.Minute)))
	if respond(conn, request, response) == nil {
		closeWrite(conn)
		_ = conn.SetReadDeadline(time.Now().Add(linger))
		_, _ = io.CopyN(io.Discard, conn, 16*maxHeader)
	}
}

func respond(conn io.Writer, request Request, response Response) error {
	head := fmt.Sprintf("HTTP/1.1 %s\r\nDate: %s GMT\r\nContent-Type: %s\r\nAllow: GET, HEAD\r\nVary: Accept-Encoding\r\nConnection: close\r\n",
		response.Status, time.Now().UTC().Format("Mon, 02 Jan 2006 15:04:05"), response.ContentType)
	if response.Gzipped {
		head += "Content-Encoding: gzip\r\n"
	}
	body := conn
	if request.chunked { // so that a page that was cut short is never taken for a whole one
		head, body = head+"Transfer-Encoding: chunked\r\n", chunks{conn}
	}
	if _, err := io.WriteString(conn, head+"\r\n"); err != nil || request.method == "HEAD" {
		return err
	}
	buffered := bufio.NewWriterSize(body, bufferSize)
	response.Body(buffered)
	if err := buffered.Flush(); err != nil || !request.chunked {
		return err
	}
	_, err := io.WriteString(conn, "0\r\n\r\n")
	return err
}

// chunks sends each write as a chunk.
type chunks struct{ to io.Writer }

func (c chunks) Write(data []byte) (int, error) {
	for _, part := range [][]byte{fmt.Appendf(nil, "%x\r\n", len(data)), data, []byte("\r\n")} {
		if _, err := c.to.Write(part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
