package exporter

import (
	"bufio"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// firstWait is how long a scrape waits for the first sweep. Prometheus gives up after ten seconds.
const firstWait = 8 * time.Second

// Site serves the latest page, without asking the fabric anything. It is safe for concurrent use.
type Site struct {
	http.Handler

	page  atomic.Pointer[Page]
	ready chan struct{} // closed once there is a page
	once  sync.Once
}

// NewSite returns a site with no page yet.
func NewSite() *Site {
	mux := http.NewServeMux()
	s := &Site{Handler: mux, ready: make(chan struct{})}
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "ibkit exporter: the metrics are at /metrics\n")
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such page; the metrics are at /metrics", http.StatusNotFound)
	})
	return s
}

// Publish replaces the page.
func (s *Site) Publish(page *Page) {
	page.pack()
	s.page.Store(page)
	s.once.Do(func() { close(s.ready) })
}

func (s *Site) serveMetrics(w http.ResponseWriter, request *http.Request) {
	select {
	case <-s.ready:
	case <-request.Context().Done():
	case <-time.After(firstWait):
	}
	page := s.page.Load()
	if page == nil {
		http.Error(w, "the first sweep has not ended yet", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", ContentType)
	w.Header().Set("Vary", "Accept-Encoding")
	write := page.writePlain
	if acceptsGzip(request.Header) {
		w.Header().Set("Content-Encoding", "gzip")
		write = page.writeGzip
	}
	if request.Method == http.MethodHead {
		return
	}
	body := bufio.NewWriterSize(w, 64<<10) // a large page has a million short lines
	write(body, time.Now())
	_ = body.Flush() // a client that has gone cannot be told
}

func acceptsGzip(header http.Header) bool {
	codings := strings.ToLower(strings.Join(header.Values("Accept-Encoding"), ","))
	for coding := range strings.SplitSeq(codings, ",") {
		name, weight, weighted := strings.Cut(coding, ";")
		if strings.TrimSpace(name) == "gzip" {
			q, _ := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 64) // nonsense is 0
			return !weighted || q > 0
		}
	}
	return false
}
