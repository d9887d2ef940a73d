// Package labtest runs tests inside the lab, where ibkit is compared with rdma-core, and replays what
// was recorded there on machines without a lab. See lab/README.md.
package labtest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Lab is a running fabric.
type Lab struct {
	T      *testing.T
	Kernel bool   // the test runs in the virtual machine
	Dir    string // for scratch files; $SCRATCH in a command line

	binary    string
	trace     string
	traced    int
	recording *Recording
}

// Options describes a fabric.
type Options struct {
	Kernel bool     // through Linux's own drivers, in a virtual machine
	Wire   string   // flags of the wire, such as "-noise 01:0015"
	Direct bool     // no wire at all, and so no Trace
	Flags  []string // other flags of lab/run, such as "--no-sm"
}

// Main is the TestMain of a package with lab tests.
func Main(m *testing.M) {
	defer func() { _ = os.RemoveAll(shared) }()
	m.Run()
}

// shared holds the binaries that tests use. The virtual machine mounts it.
var shared string

var build = sync.OnceValue(func() error {
	var err error
	if shared, err = os.MkdirTemp("", "ibkit-lab"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", shared, "ibkit/cmd/ibkit", "ibkit/cmd/ibkit-verbs")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// Run brings up a fabric and calls test on it. It does so by running the test binary again, inside
// the lab, for this test alone: so a test or subtest calls Run once, and what it does before Run it does
// twice.
func Run(t *testing.T, options Options, test func(l *Lab)) {
	t.Helper()
	if os.Getenv("LAB_RUN") != "" {
		inside(t, options, test)
		return
	}
	if options.Kernel {
		t.Parallel() // a virtual machine takes one processor, and shares nothing with another
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args, trace := slices.Clone(options.Flags), filepath.Join(t.TempDir(), "trace")
	if options.Kernel {
		args, trace = append(args, "--kernel", "--share", shared, "--share", filepath.Dir(self)), "/run/trace"
	}
	if !options.Direct {
		args = append(args, "--wire", options.Wire+" -trace "+trace)
	}
	args = append(args, "--", "env", "LAB_BINARY="+filepath.Join(shared, "ibkit"),
		"LAB_TRACE="+trace, "LAB_RECORD="+os.Getenv("LAB_RECORD"),
		self, "-test.v", "-test.run", onlyThis(t))
	out, err := exec.Command("timeout", slices.Concat([]string{"1500", Path(t, "lab/run")}, args)...).CombinedOutput()
	switch {
	case err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name()+" ")):
		t.Fatalf("in the lab: %v\n%s", err, indent(out))
	case testing.Verbose():
		t.Logf("in the lab:\n%s", indent(out))
	}
}

// indent keeps the inner run's verdicts from being read as the outer one's.
func indent(out []byte) string { return "| " + strings.ReplaceAll(string(out), "\n", "\n| ") }

func onlyThis(t *testing.T) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}

// Path returns where a file of the repository is, given its path from the top.
func Path(t testing.TB, path string) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != "/" {
		if _, missing := os.Stat(filepath.Join(dir, "lab", "run")); missing == nil {
			return filepath.Join(dir, path)
		}
		dir = filepath.Dir(dir)
	}
	t.Fatalf("the test does not run inside the repository: %v", err)
	return ""
}

func inside(t *testing.T, options Options, test func(*Lab)) {
	l := &Lab{T: t, Kernel: options.Kernel, Dir: t.TempDir(), binary: os.Getenv("LAB_BINARY"), trace: os.Getenv("LAB_TRACE")}
	if os.Getenv("LAB_RECORD") != "" {
		l.recording = new(Recording)
	}
	if l.Kernel { // each start from the shared folder would read the binary from the host again
		l.Must("cp $LAB_BINARY /run/ibkit")
		l.binary = "/run/ibkit"
	}
	test(l)
	if l.recording != nil && len(l.recording.Cases) > 0 && !t.Failed() {
		l.recording.save(t)
	}
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Command prepares a line for bash, in which ibkit, ref, console and labd are on the PATH.
func (l *Lab) Command(line string) *exec.Cmd {
	cmd := exec.Command("bash", "-c", line)
	cmd.Env = append(os.Environ(), "SCRATCH="+l.Dir, "PATH="+filepath.Dir(l.binary)+":"+os.Getenv("PATH"))
	cmd.WaitDelay = time.Second
	return cmd
}

// Shell runs a line for bash.
func (l *Lab) Shell(line string) Result {
	l.T.Helper()
	var stdout, stderr strings.Builder
	cmd := l.Command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		l.T.Fatalf("%s: %v", line, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must is Shell for a line that has to succeed. It returns the standard output.
func (l *Lab) Must(line string) string {
	l.T.Helper()
	r := l.Shell(line)
	if r.Status != 0 {
		l.T.Fatalf("%s: exit status %d\n%s%s", line, r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

const commandTimeout = "timeout 300 "

// Ours runs an ibkit command, such as "smpquery ni 1".
func (l *Lab) Ours(line string) Result {
	l.T.Helper()
	return l.Shell(commandTimeout + "ibkit " + line)
}

// Ref runs the same line with rdma-core's tool.
func (l *Lab) Ref(line string) Result {
	l.T.Helper()
	return l.Shell(commandTimeout + "ref " + line)
}

// Expect runs an ibkit command and checks its exit status, and that its output or errors hold each text.
func (l *Lab) Expect(line string, status int, texts ...string) Result {
	l.T.Helper()
	r := l.Ours(line)
	if r.Status != status {
		l.T.Errorf("%s: exit status %d, want %d\n%s%s", line, r.Status, status, r.Stdout, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			l.T.Errorf("%s: no %q in:\n%s%s", line, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// Console gives commands to ibsim's console.
func (l *Lab) Console(commands ...string) {
	l.T.Helper()
	cmd := l.Command(`console`)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		l.T.Fatalf("console: %v\n%s", err, out)
	}
}

// Traced is one request seen on the wire. The texts are hex, as in the wire's trace.
type Traced struct {
	Class, Method, Attribute, Modifier, To string
	InFlight, Held                         int
	Lost                                   bool
	Payload                                string // without its trailing zero bytes
	Mask                                   string // the component mask of an SA request
	Violation                              bool   // it lacked the port's key
}

// Trace returns the requests that have crossed the wire since it was last called.
func (l *Lab) Trace() []Traced {
	l.T.Helper()
	data, err := os.ReadFile(l.trace)
	if err != nil {
		l.T.Fatal(err)
	}
	var requests []Traced
	for line := range strings.Lines(string(data[l.traced:])) {
		f := map[string]string{}
		for _, pair := range strings.Fields(line) {
			key, value, _ := strings.Cut(pair, "=")
			f[key] = value
		}
		inFlight, err1 := strconv.Atoi(f["inflight"])
		held, err2 := strconv.Atoi(f["held"])
		if err := cmp.Or(err1, err2); err != nil {
			l.T.Fatalf("trace line %q: %v", line, err)
		}
		requests = append(requests, Traced{
			f["class"], f["method"], f["attr"], f["mod"], f["to"], inFlight, held, f["lost"] == "true", f["payload"], f["mask"],
			f["violation"] == "true",
		})
	}
	l.traced = len(data)
	return requests
}

// Sets is Trace with only the Sets.
func (l *Lab) Sets() []Traced {
	l.T.Helper()
	return slices.DeleteFunc(l.Trace(), func(r Traced) bool { return r.Method != "02" })
}
