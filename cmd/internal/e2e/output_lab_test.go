//go:build lab

package e2e

import (
	"os"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabOutputThatCannotBeWritten(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		reader, closedPipe, err := os.Pipe()
		if err != nil || reader.Close() != nil {
			l.T.Fatal(err)
		}
		defer closedPipe.Close()
		leaf := firstLeaf(l)
		for _, line := range append(everyLine(), "completion bash", "help", "help check") {
			for _, line := range []string{line, withJSON(line)} {
				line = filled(line, l.Dir, leaf)
				if out := l.Ours(line).Stdout; out == "" || strings.HasPrefix(out, `{"error":`) {
					continue
				}
				if r := l.Ours(line + " >/dev/full"); r.Status == 0 || !strings.Contains(r.Stderr, "no space left on device") {
					l.T.Errorf("%s, to a full disk: status %d\n%s", line, r.Status, r.Stderr)
				}
				var stderr strings.Builder
				cmd := l.Command("timeout 300 ibkit " + line + "; exit $?")
				cmd.Stdout, cmd.Stderr = closedPipe, &stderr
				if err := cmd.Run(); cmd.ProcessState.ExitCode() != 141 || strings.Contains(stderr.String(), "pipe") {
					l.T.Errorf("%s, to a closed pipe: %v\n%s", line, err, &stderr)
				}
			}
		}
	})
}

// A limit on the size of files stands in for a disk that fills up.
func TestLabFilesSurviveAFullDisk(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		for _, line := range []string{
			"snapshot FILE", "ibnetdiscover FILE", "ibnetdiscover --cache FILE", "check --interval 1ms --html FILE", "exporter --once --textfile FILE",
		} {
			l.Must("rm -rf $SCRATCH/*; echo >$SCRATCH/file")
			r := l.Shell("trap '' XFSZ; ulimit -f 1; timeout 300 ibkit " + strings.Replace(line, "FILE", "$SCRATCH/file", 1))
			if r.Status == 0 || !strings.Contains(r.Stderr, "file too large") {
				l.T.Errorf("%s: status %d\n%s", line, r.Status, r.Stderr)
			}
			if left := l.Must("cd $SCRATCH; ls -A; cat file"); left != "file\n\n" {
				l.T.Errorf("%s left %q", line, left)
			}
		}
	})
}
