package labtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/umad"
)

const recordedDir = "testdata/recorded"

// Recording is the cases of one lab test: what rdma-core printed, and what the fabric told ibkit.
type Recording struct {
	Cases []Case
}

// Case is one command line.
type Case struct {
	Line    string
	Filters []Filter `json:",omitempty"`
	Status  int      // rdma-core's
	Stdout  []string // rdma-core's
	Tape    *Tape
}

func (r *Recording) add(t *testing.T, line string, filters []Filter, want Result) {
	t.Helper()
	c := Case{Line: line, Filters: filters, Status: want.Status, Stdout: strings.Split(Filtered(want.Stdout, nil), "\n"), Tape: new(Tape)}
	InProcess(c.Tape.recorder(umad.DefaultHost()), line)
	c.check(t)
	r.Cases = append(r.Cases, c)
}

func (c Case) check(t *testing.T) {
	t.Helper()
	want := Result{Stdout: strings.Join(c.Stdout, "\n"), Status: c.Status}
	if problem := differences(InProcess(c.Tape.Player(), c.Line), want, c.Filters); problem != "" {
		t.Errorf("%s, replayed: %s", c.Line, problem)
	}
}

// save writes a case to a line.
func (r *Recording) save(t *testing.T) {
	var text []byte
	for _, c := range r.Cases {
		line, err := json.Marshal(c)
		if err != nil {
			t.Fatal(err)
		}
		text = append(append(text, line...), '\n')
	}
	if err := os.WriteFile(filepath.Join(recordedDir, strings.ReplaceAll(t.Name(), "/", "-")+".jsonl"), text, 0o644); err != nil {
		t.Fatal(err)
	}
}

// EachRecorded calls test with every recorded case, in a subtest for each file.
func EachRecorded(t *testing.T, test func(t *testing.T, c Case)) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(recordedDir, "*.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings in %s: %v", recordedDir, err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".jsonl"), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(string(text)) {
				var c Case
				if err := json.Unmarshal([]byte(line), &c); err != nil {
					t.Fatal(err)
				}
				test(t, c)
			}
		})
	}
}

// Replay runs every recorded case against its recorded MADs, and compares with rdma-core's output.
func Replay(t *testing.T) {
	t.Helper()
	EachRecorded(t, func(t *testing.T, c Case) { c.check(t) })
}
