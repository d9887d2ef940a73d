package exporter

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"ibkit/internal/httpd"
)

// firstWait is how long a scrape waits for the first sweep. Prometheus gives up after ten seconds.
const firstWait = 8 * time.Second

// Site serves the latest page. It is safe for concurrent use.
type Site struct {
	page  atomic.Pointer[Page]
	ready chan struct{} // closed once there is a page
	once  sync.Once
}

// NewSite returns a site with no page yet.
func NewSite() *Site { return &Site{ready: make(chan struct{})} }

// Publish replaces the page.
func (s *Site) Publish(page *Page) {
	page.pack()
	s.page.Store(page)
	s.once.Do(func() { close(s.ready) })
}

// Handle answers a request, without asking the fabric anything.
func (s *Site) Handle(ctx context.Context, request httpd.Request) httpd.Response {
	switch request.Path {
	case "/metrics":
		return s.metrics(ctx, request.Gzip)
	case "/":
		return httpd.Text(httpd.OK, "ibkit exporter: the metrics are at /metrics\n")
	}
	return httpd.Text(httpd.NotFound, "no such page; the metrics are at /metrics\n")
}

func (s *Site) metrics(ctx context.Context, gzip bool) httpd.Response {
	select {
	case <-s.ready:
	case <-ctx.Done():
	case <-time.After(firstWait):
	}
	page := s.page.Load()
	if page == nil {
		return httpd.Text(httpd.Unavailable, "the first sweep has not ended yet\n")
	}
	write := page.writePlain
	if gzip {
		write = page.writeGzip
	}
	return httpd.Response{Status: httpd.OK, ContentType: ContentType, Gzipped: gzip, Body: func(w io.Writer) { write(w, time.Now()) }}
}
