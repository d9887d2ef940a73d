package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// Option declares an option. Options take effect in the order given, before the command runs.
type Option struct {
	Name     string // the long name; may be empty if there is a Short
	Short    byte
	Arg      string // the placeholder of its value, if it takes one; FILE and DIR complete as such
	Optional bool   // the value may be left out, and so must be attached: --diff=x
	Help     string // in lower case, without a full stop
	// Extra marks an option of a Classic command that rdma-core lacks. It loses a prefix that both share.
	Extra bool
	Set   func(value string) error
}

// Label returns the option as help shows it: -C, --Ca NAME.
func (o Option) Label() string {
	var names []string
	if o.Short != 0 {
		names = append(names, "-"+string(rune(o.Short)))
	}
	if o.Name != "" {
		names = append(names, "--"+o.Name)
	}
	label := strings.Join(names, ", ")
	switch {
	case o.Optional:
		return label + "[=" + o.Arg + "]"
	case o.Arg != "":
		return label + " " + o.Arg
	}
	return label
}

// spelled returns the option as a message names it.
func (o Option) spelled() string {
	if o.Name == "" {
		return "-" + string(rune(o.Short))
	}
	return "--" + o.Name
}

// flagName is the one name by which urfave/cli knows the option.
func (o Option) flagName() string { return strings.TrimLeft(o.spelled(), "-") }

// Assign makes an option store a fixed value.
func Assign[T any](target *T, value T) func(string) error {
	return func(string) error {
		*target = value
		return nil
	}
}

// Flag makes an option turn something on.
func Flag(target *bool) func(string) error { return Assign(target, true) }

// Count makes an option count how often it is given.
func Count(target *int) func(string) error {
	return func(string) error {
		*target++
		return nil
	}
}

// Parsed makes an option store what parse makes of its value.
func Parsed[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*target, err = parse(text)
		return err
	}
}

// Given is Parsed for a value that must be told from "not given", which stays nil.
func Given[T any](target **T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		*target = new(T)
		return Parsed(*target, parse)(text)
	}
}

// Text makes an option store its value.
func Text(target *string) func(string) error {
	return Parsed(target, func(text string) (string, error) { return text, nil })
}

// Number makes an option store a number written as in C.
func Number[T cnum.Unsigned](target *T) func(string) error { return Parsed(target, Between(0, ^T(0))) }

// Between returns a parser of numbers from low to high.
func Between[T cnum.Unsigned](low, high T) func(string) (T, error) {
	return func(text string) (T, error) { return cnum.Between("value", text, low, high) }
}

// Duration makes an option store a positive time such as 500ms or 2m. A bare number is seconds.
func Duration(target *time.Duration) func(string) error {
	return Parsed(target, func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil && strings.Trim(text, "0123456789.") == "" {
			d, err = time.ParseDuration(text + "s")
		}
		if err != nil || d <= 0 {
			return 0, fault.New(fault.BadInput, "%q is not a length of time", text).Advise("write it like 500ms, 10s or 2m")
		}
		return d, nil
	})
}

// Key makes an option store a key. A value that is no number asks for the key on the terminal, which
// keeps it out of the shell's history and the process list.
func Key(target *mad.Key, name string) func(string) error {
	return Parsed(target, func(text string) (mad.Key, error) {
		if !cnum.Is(text) {
			var err error
			text, err = askSecret(name)
			switch {
			case errors.Is(err, io.EOF):
				return 0, ExitWith(statusInterrupted, fault.Interrupted)
			case err != nil:
				return 0, fault.New(fault.BadInput, "the %s is not a number, and there is no terminal to ask on", name).
					Advise("give it as a number, or in the configuration file")
			}
		}
		return parseKey(name, text)
	})
}

// parseKey keeps the text out of its error: it may be a key with one slip in it.
func parseKey(name, text string) (mad.Key, error) {
	key, err := cnum.Parse[mad.Key](name, text)
	if err != nil {
		return 0, fault.New(fault.BadInput, "the %s is not a 64-bit number", name).Advise("write it in decimal, or in hex after 0x")
	}
	return key, nil
}

func askSecret(name string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	return readSecret(tty, name)
}

// readSecret takes Ctrl-C as the end of input. As a signal it would leave the terminal without its echo.
func readSecret(tty *os.File, name string) (string, error) {
	state, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return "", err
	}
	secret, err := term.NewTerminal(tty, "").ReadPassword(name + ": ")
	if err != nil {
		fmt.Fprint(tty, "\r\n")
	}
	return secret, errors.Join(err, term.Restore(int(tty.Fd()), state))
}
