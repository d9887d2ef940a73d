package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// newTerminal returns the keyboard and screen of a pseudo-terminal, and the end that a program has.
func newTerminal(t *testing.T) (user, tty *os.File) {
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _, _ = user.Close(), tty.Close() })
	number, err := unix.IoctlGetUint32(int(user.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0)); err == nil {
		tty, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Skip(err)
	}
	return user, tty
}

func TestAskingForAKeyLeavesTheTerminalAsItWas(t *testing.T) {
	for keys, want := range map[string]string{"0x12\r": "0x12", "0x1\x03": ""} {
		user, tty := newTerminal(t)
		go func() {
			_, _ = io.ReadFull(user, make([]byte, len("M_Key: ")))
			fmt.Fprint(user, keys)
		}()
		if got, err := readSecret(tty, "M_Key"); got != want || errors.Is(err, io.EOF) != (want == "") {
			t.Errorf("%q: got %q, %v", keys, got, err)
		}
		if state, err := unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS); err != nil || state.Lflag&unix.ECHO == 0 {
			t.Errorf("%q: the echo is off, or %v", keys, err)
		}
	}
}
