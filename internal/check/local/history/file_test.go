package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// version1 is a file as the first format has it. It must stay readable.
const version1 = `{"written":{"host":"gpu1","boot":"b","uptime_ns":3600000000000,"time":"2030-01-01T00:00:00Z"},` +
	`"ports":{"p":{"errors":{"SymbolErrorCounter":7},"downs":{"LinkDownedCounter":5},"packets":0,"age_ns":0,"rebooted":false,` +
	`"losses":[{"count":2,"oldest_ns":60000000000,"newest_ns":0}]}}}`

func wrap(body string) string {
	return fmt.Sprintf(`{"ibkit_host_state":1,"crc32":%d,"state":%s}`, crc32.ChecksumIEEE([]byte(body)), body)
}

func later() Clock { return Clock{Host: "gpu1", Boot: "b", Uptime: 2 * time.Hour} }

func downs(n uint64) map[string]Sample {
	return map[string]Sample{"p": {Downs: map[string]uint64{"LinkDownedCounter": n}}}
}

func TestOnlyASoundFileOfThisHostGivesAPast(t *testing.T) {
	sound := wrap(version1)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(sound), "", "  "); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text, problem string
		losses        uint64
		kept          bool
	}{
		"sound":              {text: sound, losses: 3},
		"saved by an editor": {text: "\ufeff" + strings.ReplaceAll(indented.String(), "\n", "\r\n"), losses: 3},
		"from a container":   {text: wrap(strings.Replace(version1, "gpu1", "pod", 1)), losses: 3},
		"empty":              {},
		"cut short":          {text: sound[:100], problem: "damaged"},
		"cut shorter":        {text: sound[:5], problem: "damaged"},
		"zeros":              {text: strings.Repeat("\x00", 4096), problem: "damaged"},
		"a wrong digit":      {text: strings.Replace(sound, `Counter":5`, `Counter":1`, 1), problem: "checksum"},
		"a negative age":     {text: wrap(strings.Replace(version1, `"age_ns":0`, `"age_ns":-1`, 1)), problem: "impossible"},
		"too large":          {text: sound + strings.Repeat(" ", maxSize), problem: "8 MiB"},
		"of another host":    {text: wrap(strings.Replace(version1, `gpu1","boot":"b`, `gpu2","boot":"c`, 1)), problem: `"gpu2"`},
		"newer":              {text: `{"ibkit_host_state":2,"crc32":"x"}`, problem: "newer", kept: true},
		"text":               {text: "root:x:0:0\n", problem: "not replaced", kept: true},
		"other JSON":         {text: `{"version":1,"entries":[]}`, problem: "not replaced", kept: true},
		"a disk image":       {text: strings.Repeat("\x00", 1<<20) + "data", problem: "not replaced", kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "state")
			if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
				t.Fatal(err)
			}
			f := Open(path, later)
			var losses uint64
			if past := f.Record(downs(6))["p"]; past != nil {
				losses = past.LossesWithin(12 * time.Hour)
			}
			if losses != c.losses || (f.Problem == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(f.Problem), c.problem) {
				t.Errorf("%d losses, and the problem %v", losses, f.Problem)
			}
			text, _ := os.ReadFile(path)
			if next := Open(path, later); (string(text) == c.text) != c.kept || !c.kept && next.Problem != nil {
				t.Errorf("the file is now %.80q, with the problem %v", text, next.Problem)
			}
		})
	}
}

func TestAPlaceThatCannotBeWrittenGivesNoPast(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, pipe, filepath.Join(pipe, "below")} {
		if f := Open(path, later); f.Problem == nil || f.Record(downs(1)) != nil {
			t.Errorf("%s serves as a state file", path)
		}
	}
	path := filepath.Join(dir, "gone", "state")
	Open(path, later).Record(downs(1))
	f := Open(path, later)
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		t.Fatal(err)
	}
	if pasts := f.Record(downs(9)); pasts != nil || f.Problem == nil {
		t.Errorf("a failed write gives %v and %v", pasts, f.Problem)
	}
}

func TestRunsAtOnceCountEachLossOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	var counter atomic.Uint64
	prolog := func() {
		f := Open(path, Now)
		now := counter.Add(1)
		if past := f.Record(downs(now))["p"]; past == nil || past.LossesWithin(time.Hour) != now {
			t.Errorf("after %d losses, the past is %+v, and the problem %v", now, past, f.Problem)
		}
	}
	Open(path, Now).Record(downs(0))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 5 {
				prolog()
			}
		})
	}
	group.Wait()
}

func TestAFullStateFitsItsLimit(t *testing.T) {
	samples := map[string]Sample{}
	for i := range maxPorts + 1 {
		samples[fmt.Sprint(i)] = Sample{Downs: map[string]uint64{"d": 1 << 63}}
	}
	s := state{Written: later(), Ports: map[string]port{}}
	for name := range samples {
		losses := make([]Loss, maxLosses)
		for i := range losses {
			losses[i] = Loss{Count: 1 << 63, Oldest: 2 * Kept, Newest: Kept}
		}
		s.Ports[name] = port{Sample: Sample{Downs: map[string]uint64{"d": 0}}, Losses: losses}
	}
	s.record(later(), samples)
	var file bytes.Buffer
	const counters = 2 << 10 // bytes of a real port's
	if err := s.encode(&file); err != nil || len(s.Ports) != maxPorts || file.Len()+maxPorts*counters > maxSize {
		t.Errorf("%d ports in %d bytes: %v", len(s.Ports), file.Len(), err)
	}
}

// FuzzDecode also gives the text a right checksum, which the fuzzer would never find.
func FuzzDecode(f *testing.F) {
	f.Add(version1)
	f.Add(wrap(version1))
	f.Add(`{"ports":{"p":{"losses":[{"count":18446744073709551615,"oldest_ns":1}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{text, wrap(text)} {
			s, err := decode([]byte(file))
			if err != nil {
				continue
			}
			for _, past := range s.record(later(), downs(3)) {
				if past.Elapsed <= 0 || past.LossesWithin(time.Hour) > past.LossesWithin(Kept) {
					t.Errorf("the past is %+v", past)
				}
			}
			var saved bytes.Buffer
			if err := s.encode(&saved); err != nil {
				t.Fatal(err)
			}
			if _, err := decode(saved.Bytes()); err != nil {
				t.Errorf("%v in %s", err, &saved)
			}
		}
	})
}
