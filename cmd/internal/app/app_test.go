package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ibkit/umad"
)

// probe is a classic command that reports what its command line came to.
func probe(seen **Env) *Command {
	var extended, resets int
	var diff string
	return &Command{
		Name: "probe", Common: CommonLetters, Traits: Classic | Writes | Tabular,
		Options: []Option{
			{Name: "extended", Short: 'x', Set: Count(&extended)},
			{Name: "Reset_only", Short: 'R', Set: Count(&resets)},
			{Name: "diff", Arg: "X", Optional: true, Set: Text(&diff)},
		},
		Run: func(_ context.Context, e *Env, operands []string) error {
			*seen = e
			text := fmt.Sprintf("%q x%d R%d d%d C=%s diff=%s dry=%t", operands, extended, resets, e.Debug, e.Config.Device, diff, e.DryRun)
			return e.Print(text, View{Text: func(w io.Writer) { io.WriteString(w, text) }})
		},
	}
}

func execute(root string, args ...string) (env *Env, stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = probe(&env).Execute(context.Background(), System{Stdout: &out, Stderr: &errs, Root: root}, args)
	return env, out.String(), errs.String(), status
}

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"12 1 -x":              `["12" "1"] x1 R0 d0 C= diff= dry=false`,
		"-R 12 1 -C mlx5_1":    `["12" "1"] x0 R1 d0 C=mlx5_1 diff= dry=false`,
		"-xddd -xCmlx5_0 -":    `["-"] x2 R0 d3 C=mlx5_0 diff= dry=false`,
		"--ext --Ca=a --C -x":  `[] x1 R0 d0 C=-x diff= dry=false`,
		"--diff a --diff=b --": `["a"] x0 R0 d0 C= diff=b dry=false`,
		"--dr -- -x --json":    `["-x" "--json"] x0 R0 d0 C= diff= dry=true`,
		"help h":               `["help" "h"] x0 R0 d0 C= diff= dry=false`,
	} {
		if _, got, stderr, status := execute(t.TempDir(), strings.Fields(line)...); got != want || status != 0 {
			t.Errorf("%s: got %s, status %d, %s", line, got, status, stderr)
		}
	}
}

func TestClassicOptionWinsAPrefix(t *testing.T) {
	if env, _, stderr, _ := execute(t.TempDir(), "--t", "5"); env == nil || env.Table || env.Config.Timeout != 5*time.Millisecond {
		t.Errorf("--t was not taken for --timeout: %s", stderr)
	}
}

func TestBadCommandLines(t *testing.T) {
	for line, want := range map[string]struct {
		status int
		text   string
	}{
		"-q":             {2, `unknown option "-q"`},
		"--d":            {2, "--d could be --diff or --debug"},
		"--extended=1":   {2, "takes no value"},
		"-C":             {2, "--Ca needs a value"},
		"--json --table": {2, "cannot be used together"},
		"-t 0":           {255, "out of range"},
		"-P 1x":          {255, "not a number"},
		"-h":             {2, "Usage:"},
		"-V":             {0, "BUILD VERSION"},
	} {
		if env, _, stderr, status := execute(t.TempDir(), strings.Fields(line)...); env != nil || status != want.status || !strings.Contains(stderr, want.text) {
			t.Errorf("%s: status %d, %s", line, status, stderr)
		}
	}
	if _, stdout, _, _ := execute(t.TempDir(), "-q", "--json"); !strings.HasPrefix(stdout, `{"error":{"kind":"usage",`) {
		t.Errorf("a usage error under --json is %s", stdout)
	}
}

func TestConfigurationTakesEffectInItsPlace(t *testing.T) {
	root := t.TempDir()
	write := func(path, text string) string {
		path = filepath.Join(root, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write(configPath, "\ufeffCAs of this host\r\n# CA=no\r\n CA = first \r\nPort=2\r\nm_key=0x10 # ours\r\nMLX_EPI=false\r\nunknown=1\r\n")
	other := write("other.conf", "CA=other\ntimeout=20\nsa_key=1\n")

	env, _, stderr, _ := execute(root, "-C", "early", "-z", other, "-t", "30")
	want := umad.Config{Device: "other", Port: 2, MKey: 16, SMKey: 1, Timeout: 30 * time.Millisecond}
	if env == nil || fmt.Sprintf("%#v", env.Config) != fmt.Sprintf("%#v", want) || !env.SkipFDR10 {
		t.Fatalf("got %+v: %s", env, stderr)
	}
	for text, want := range map[string]string{"\nPort\n": "line 2: Port: it has no value", "m_key=0xsecret": "line 1: m_key"} {
		if _, _, stderr, status := execute(root, "-z", write("bad.conf", text)); status != 255 || !strings.Contains(stderr, want) || strings.Contains(stderr, "secret") {
			t.Errorf("%q: status %d, %s", text, status, stderr)
		}
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestOutputThatCannotBeWritten(t *testing.T) {
	for err, want := range map[error]string{syscall.EPIPE: "141 ", syscall.ENOSPC: "255 probe: cannot write the result: no space left on device\n"} {
		var stderr strings.Builder
		status := probe(new(*Env)).Execute(t.Context(), System{Stdout: failingWriter{err}, Stderr: &stderr, Root: t.TempDir()}, nil)
		if got := fmt.Sprint(status, " ", &stderr); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASignalCutsALongResultShort(t *testing.T) {
	const lines = 1_000_000
	// A signal before the result begins is the command's to deal with.
	for signalAt, wantStatus := range map[int]int{-1: 0, 10: statusInterrupted} {
		ctx, cancel := context.WithCancel(t.Context())
		written := 0
		c := &Command{Name: "long", Run: func(_ context.Context, e *Env, _ []string) error {
			if signalAt < 0 {
				cancel()
			}
			return e.Print(nil, View{Text: func(w io.Writer) {
				for ; written < lines; written++ {
					if io.WriteString(w, "line\n"); written == signalAt {
						cancel()
					}
				}
			}})
		}}
		status := c.Execute(ctx, System{Stdout: io.Discard, Stderr: io.Discard}, nil)
		if cancel(); status != wantStatus || (written == lines) != (wantStatus == 0) {
			t.Errorf("a signal at line %d: status %d after %d lines", signalAt, status, written)
		}
	}
}

func TestDispatch(t *testing.T) {
	for line, want := range map[string]string{
		"/usr/sbin/probe 1": `0 ["1"]`, "ibkit probe 1": `0 ["1"]`, "ibkit prob": "did you mean probe?", "ibkit": "0 ibkit: InfiniBand",
		"ibkit help probe": "0 probe:", "ibkit -x probe": "come after the command", "ibkit --version": "0 ibkit ",
	} {
		var out strings.Builder
		status := Program{probe(new(*Env))}.Main(t.Context(), System{Stdout: &out, Stderr: &out, Root: t.TempDir()}, strings.Fields(line))
		if got := fmt.Sprint(status, " ", &out); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func FuzzCommandLineAndConfiguration(f *testing.F) {
	f.Add("-xCmlx5_0 12 --Port=1 -- -x", "CA=mlx5_0\ntimeout=5\n")
	f.Fuzz(func(t *testing.T, line, config string) {
		args := strings.Split(line, " ")
		flags, err := getopt(probe(nil).AllOptions(), args)
		if err == nil && len(flags) == 1 && line != "--" {
			t.Fatalf("%q came to nothing", line)
		}
		env := new(Env)
		if err := env.applyConfig("file", config); err == nil && env.Config.Timeout < 0 {
			t.Fatalf("timeout %s", env.Config.Timeout)
		}
	})
}
