package exporter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
)

type lines []string

func (l *lines) Notef(layout string, args ...any) { *l = append(*l, fmt.Sprintf(layout, args...)) }
func (l *lines) Warn(err error)                   { l.Notef("warning: %v", err) }

func TestTaskKeepsItsOwnSchedule(t *testing.T) {
	var log lines
	var ran []int
	begin := time.Now()
	slow := task{every: 3 * time.Minute, recovered: "works again", run: func(_ context.Context, round *watch.Round) error {
		minute := int(round.Started.Sub(begin).Minutes())
		ran = append(ran, minute)
		if minute == 3 || minute == 4 {
			return errors.New("no answer")
		}
		return nil
	}}
	for minute := range time.Duration(10) {
		slow.runIfDue(t.Context(), &watch.Round{Started: begin.Add(minute * time.Minute)}, &log)
	}
	if !slices.Equal(ran, []int{0, 3, 4, 5, 8}) || !slices.Equal(log, lines{"warning: no answer", "works again"}) {
		t.Errorf("it ran in the minutes %v, and logged %q", ran, log)
	}
}

func TestDaemonServesHTTPSUntilStopped(t *testing.T) {
	ca := issue(t, "ca", nil)
	host := issue(t, "host", ca)
	var log lines
	d := Daemon{Log: &log, Textfile: filepath.Join(t.TempDir(), "ib.prom"), Source: watch.Source{
		Open: fabrictest.FatTree(fabrictest.Options{Samples: 1}).Open, Recorded: true,
		Discover: func(ctx context.Context, c *umad.Client) (*fabric.Fabric, error) {
			return fabric.Discover(ctx, c, fabric.DiscoverOptions{})
		},
	}}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	status := 0
	err := d.Serve(ctx, Endpoint{Address: loopback(), TLS: TLSFiles{Cert: host.certFile, Key: host.keyFile}}, func(Sweep) error {
		defer stop()
		response, err := (&http.Client{Transport: client(ca, nil)}).Get(strings.TrimPrefix(log[0], "serving "))
		if err != nil {
			return err
		}
		status = response.StatusCode
		return response.Body.Close()
	})
	if !errors.Is(err, context.Canceled) || status != http.StatusOK {
		t.Errorf("status %d, %v; the log is %q", status, err, log)
	}
	if page := must(os.ReadFile(d.Textfile)); !strings.Contains(string(page), testPage) {
		t.Errorf("the file holds %.200q", page)
	}
}

func TestDaemonWaitsOnlyForWhatCanMend(t *testing.T) {
	enough := errors.New("enough")
	for kind, want := range map[fault.Kind]error{fault.Permission: fault.Permission, fault.NoAdapter: enough} {
		d := Daemon{Log: new(lines), Source: watch.Source{Open: func() (*umad.Client, error) { return nil, kind }}}
		if err := d.Run(t.Context(), func(Sweep) error { return enough }); !errors.Is(err, want) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}
