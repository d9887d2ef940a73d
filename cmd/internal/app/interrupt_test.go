package app

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestASignalEndsACommandThatComputes(t *testing.T) {
	const variable = "IBKIT_TEST_BUSY_FILE"
	if path := os.Getenv(variable); path != "" {
		busy := &Command{Name: "busy", Run: func(_ context.Context, e *Env, _ []string) error {
			return e.WriteFile(path, func(io.Writer) error {
				_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
				select {} // it never looks at its context
			})
		}}
		os.Exit(busy.Execute(t.Context(), System{Stdout: os.Stdout, Stderr: os.Stderr, OwnProcess: true}, []string{"--json"}))
	}
	if testing.Short() {
		t.Skip("it starts the test binary again, which an emulator may not")
	}
	dir := t.TempDir()
	child := exec.Command(os.Args[0], "-test.timeout=1m", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+filepath.Join(dir, "file"))
	out, _ := child.Output()
	left, _ := os.ReadDir(dir)
	if child.ProcessState.ExitCode() != statusInterrupted || !strings.Contains(string(out), `"interrupted"`) || len(left) > 0 {
		t.Errorf("%v, printed %q, left %v", child.ProcessState, out, left)
	}
}
