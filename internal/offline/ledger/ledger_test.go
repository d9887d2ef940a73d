package ledger

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"ibkit/umad/mad"
)

// The file is never made again: every later release must read it, and write back all that it holds.
func TestVersion1(t *testing.T) {
	l, err := Load("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile("testdata/version1.json")
	var want bytes.Buffer
	if err := json.Compact(&want, stored); err != nil {
		t.Fatal(err)
	}
	if got, _ := json.Marshal(l); string(got) != want.String() {
		t.Errorf("got  %s\nwant %s", got, want.String())
	}
	if out := l.Out(); len(out) != 1 || out[0].Port.Port != 5 {
		t.Errorf("out now: %+v", out)
	}
	if out := l.AsOf(time.Date(2026, 1, 6, 0, 0, 0, 0, time.UTC)).Out(); len(out) != 1 || out[0].Port.Port != 2 {
		t.Errorf("out before the repair: %+v", out)
	}
	if got := l.Entries[0].peerCounts(); !reflect.DeepEqual(got, []Count{{"SymbolErrorCounter", 57}, {LinkDowned, 25}}) {
		t.Errorf("the counts of the host that was cut off: %+v", got)
	}
}

func TestWritersLoseNothing(t *testing.T) {
	const writers = 8
	path := filepath.Join(t.TempDir(), "new", "ledger.json")
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() {
			w, err := Open(t.Context(), path, func() {})
			if err != nil {
				t.Error(err)
				return
			}
			defer w.Close()
			w.Entries = append(w.Entries, &Entry{Port: End{NodeGUID: 7, Port: mad.PortNum(i + 1)}, Isolated: &Act{Time: time.Now()}})
			if err := w.Save(); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if l, err := Load(path); err != nil || len(l.Out()) != writers {
		t.Errorf("got %+v, %v", l, err)
	}
}

func TestAWrongFileIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 1, "entries": [{"port"`:  "damaged",
		`{"version": 1, "entries": [null]}`:   "damaged",
		`{"findings": []}`:                    "not a ledger",
		`{"version": 2, "entries": "others"}`: "version 2",
	} {
		path := filepath.Join(t.TempDir(), "ledger.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), path, func() {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
