package httpd

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
)

// maxHeader bounds a request. Browsers with many cookies send a few kilobytes.
const maxHeader = 64 << 10

// Request is a GET or a HEAD.
type Request struct {
	Path string // without the query
	Gzip bool   // the client accepts that coding

	method  string
	chunked bool // the client knows that transfer coding
}

// readRequest returns a request, or else the status that refuses it.
func readRequest(from io.Reader) (Request, Status) {
	limited := &io.LimitedReader{R: from, N: maxHeader}
	reader := bufio.NewReader(limited)
	var r Request
	for {
		line, err := reader.ReadString('\n')
		line = strings.TrimRight(line, "\r\n")
		switch {
		case err != nil && limited.N == 0:
			return r, headerTooLarge
		case errors.Is(err, io.EOF):
			return r, badRequest
		case err != nil:
			return r, requestTimeout
		case r.method == "":
			if line != "" && !r.parseStart(line) {
				return r, badRequest
			}
		case line != "":
			if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Accept-Encoding") {
				r.Gzip = r.Gzip || acceptsGzip(value)
			}
		case r.method != "GET" && r.method != "HEAD":
			return r, methodNotAllowed
		default:
			return r, OK
		}
	}
}

func (r *Request) parseStart(line string) bool {
	words := strings.Fields(line)
	if len(words) != 3 || words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0" {
		return false
	}
	r.method, r.chunked = words[0], words[2] == "HTTP/1.1"
	r.Path, _, _ = strings.Cut(words[1], "?")
	if rest, absolute := strings.CutPrefix(r.Path, "http://"); absolute {
		_, path, _ := strings.Cut(rest, "/")
		r.Path = "/" + path
	}
	return true
}

func acceptsGzip(codings string) bool {
	for coding := range strings.SplitSeq(strings.ToLower(codings), ",") {
		if name, weight, weighted := strings.Cut(coding, ";"); strings.TrimSpace(name) == "gzip" {
			q, _ := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 64) // nonsense is 0
			return !weighted || q > 0
		}
	}
	return false
}
