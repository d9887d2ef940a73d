package pingpong

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"ibkit/internal/fault"
)

const (
	installBoth = "install ibkit and " + Companion + " together, from a package or with 'go install ./cmd/...'"

	greetingWait = 30 * time.Second       // it may start from a slow shared file system
	stopWait     = 700 * time.Millisecond // for its last report, after an interrupt
)

// FindCompanion returns the companion that lies beside the program at that path, after any links. It looks nowhere
// else, and it refuses a file that a stranger could have put there: ibkit often runs as root, and sometimes from /tmp.
func FindCompanion(program string) (string, error) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return "", err
	}
	own, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(program), Companion)
	for _, stat := range []func(string) (fs.FileInfo, error){os.Lstat, os.Stat} {
		info, err := stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", fault.New(fault.NotFound, "this command needs %s, which is missing", path).Advise(installBoth)
		case err != nil:
			return "", err
		case othersCanChange(info, own):
			return "", fault.New(fault.Refused, "%s was not run, because another user owns it or can change it", path).
				Advise("if you trust the file, give it the owner and the mode of %s", program)
		}
	}
	return path, nil
}

// othersCanChange reports whether the file is open to someone who is not root, the caller, or able to change ibkit itself.
func othersCanChange(file, ibkit fs.FileInfo) bool {
	its, ours := file.Sys().(*syscall.Stat_t), ibkit.Sys().(*syscall.Stat_t)
	if !slices.Contains([]uint32{0, uint32(os.Geteuid()), ours.Uid}, its.Uid) {
		return true
	}
	if file.Mode()&fs.ModeSymlink != 0 { // its mode means nothing
		return false
	}
	const groupWrites, allWrite = 0o020, 0o002
	allowed := ibkit.Mode()
	if its.Gid != ours.Gid {
		allowed &^= groupWrites
	}
	return file.Mode()&(groupWrites|allWrite)&^allowed != 0
}

// Run has the companion at that path carry out a test. What the libraries print goes to stderr. The result holds
// what was found up to a failure, and the failure itself.
func Run(ctx context.Context, companion string, options Options, observer Observer, stderr io.Writer) Result {
	result, err := run(ctx, companion, options, observer, stderr)
	switch {
	case err != nil && ctx.Err() != nil:
		result.Err = fault.Interrupted
	case err != nil:
		result.Err = err
	}
	return result
}

func run(ctx context.Context, companion string, options Options, observer Observer, stderr io.Writer) (Result, error) {
	pipe, itsEnd, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer pipe.Close()
	defer itsEnd.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, companion, ServeArgument)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stderr, stderr, []*os.File{itsEnd}
	orders, err := cmd.StdinPipe()
	if err != nil {
		return Result{}, err
	}
	cmd.Cancel, cmd.WaitDelay = orders.Close, stopWait
	if err := cmd.Start(); err != nil {
		return Result{}, cannotStart(companion, err)
	}
	_ = itsEnd.Close() // so that the pipe ends with the companion

	reports := bufio.NewReader(pipe)
	silent := time.AfterFunc(greetingWait, stop)
	line, _ := reports.ReadSlice('\n') // whatever went wrong, the line is not the greeting
	silent.Stop()
	if string(line) != greeting() {
		_ = cmd.Process.Kill() // it has not been asked for anything
		_ = cmd.Wait()
		return Result{}, wrongGreeting(companion, string(line))
	}
	_ = json.NewEncoder(orders).Encode(options) // if the companion has gone, there is no final report
	result, unfinished := follow(reports, observer)
	if unfinished != nil {
		stop()
	}
	_ = cmd.Wait() // the final report is what counts
	if unfinished != nil {
		return result, fault.New(fault.Failed, "%s ended without a result (%s)", companion, cmd.ProcessState).
			Advise("unless it was killed, libibverbs or the adapter's provider failed: see the messages above, and dmesg")
	}
	return result, nil
}

func cannotStart(companion string, err error) error {
	if errors.Is(err, fs.ErrNotExist) { // the file is there, so its loader is not
		return fault.New(fault.Unsupported, "%s cannot start, because this host lacks the GNU C library", companion).
			Advise("run the test on the host or in a container that has libibverbs; 'ibkit connect' needs no library")
	}
	return fault.New(fault.KindOf(err), "%s cannot start: %w", companion, errors.Unwrap(err)).Advise(installBoth)
}

func wrongGreeting(companion, line string) error {
	theirs, isCompanion := strings.CutPrefix(strings.TrimSpace(line), Companion+" ")
	if !isCompanion {
		return fault.New(fault.Failed, "%s did not answer as ibkit's companion", companion).Advise(installBoth)
	}
	ours := strings.TrimPrefix(strings.TrimSpace(greeting()), Companion+" ")
	return fault.New(fault.Unsupported, "%s is of another version (%.80s) than ibkit (%s)", companion, theirs, ours).Advise(installBoth)
}
