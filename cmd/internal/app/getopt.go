package app

import (
	"slices"
	"strings"
)

// getopt reads a command line as getopt_long(3) does: options may follow operands, short ones may be joined,
// and a long one may be any prefix that is unique. urfave/cli knows none of that, so getopt returns the line
// in the form that it does know: each option as --NAME=VALUE, then "--" and the operands.
//
// It reads on after a mistake, so that the first one can be reported in the form that a later --json asks for.
func getopt(options []Option, args []string) (line []string, firstErr error) {
	s := scanner{options: options, args: args}
	var operands []string
	for len(s.args) > 0 {
		var err error
		switch arg := s.next(); {
		case arg == "--":
			operands, s.args = append(operands, s.args...), nil
		case strings.HasPrefix(arg, "--"):
			err = s.long(arg[2:])
		case len(arg) > 1 && arg[0] == '-':
			err = s.short(arg[1:])
		default:
			operands = append(operands, arg)
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return slices.Concat(s.flags, []string{"--"}, operands), firstErr
}

type scanner struct {
	options []Option
	args    []string
	flags   []string
}

func (s *scanner) add(o *Option, value string) {
	s.flags = append(s.flags, "--"+o.flagName()+"="+value)
}

func (s *scanner) next() string {
	arg := s.args[0]
	s.args = s.args[1:]
	return arg
}

func (s *scanner) long(arg string) error {
	name, value, attached := strings.Cut(arg, "=")
	o, err := s.named(name)
	switch {
	case err != nil:
		return err
	case o.Arg == "" && attached:
		return Usagef("--%s takes no value", o.Name)
	}
	return s.take(o, value, attached)
}

func (s *scanner) short(letters string) error {
	for i := range len(letters) {
		at := slices.IndexFunc(s.options, func(o Option) bool { return o.Short == letters[i] && o.Short != 0 })
		if at < 0 {
			return Usagef("unknown option %q", "-"+letters[i:i+1])
		}
		o := &s.options[at]
		if o.Arg != "" {
			return s.take(o, letters[i+1:], i+1 < len(letters))
		}
		s.add(o, "")
	}
	return nil
}

func (s *scanner) take(o *Option, value string, attached bool) error {
	if o.Arg != "" && !o.Optional && !attached {
		if len(s.args) == 0 {
			return Usagef("%s needs a value: %s", o.spelled(), o.Arg)
		}
		value = s.next()
	}
	s.add(o, value)
	return nil
}

// named finds a long option: by its whole name, else as the prefix of a classic one, else of any.
func (s *scanner) named(name string) (*Option, error) {
	var classic, extra []*Option
	for i := range s.options {
		switch o := &s.options[i]; {
		case name == "" || !strings.HasPrefix(o.Name, name):
		case o.Name == name:
			return o, nil
		case o.Extra:
			extra = append(extra, o)
		default:
			classic = append(classic, o)
		}
	}
	matches := classic
	if len(matches) == 0 {
		matches = extra
	}
	switch len(matches) {
	case 0:
		return nil, Usagef("unknown option %q", "--"+name)
	case 1:
		return matches[0], nil
	}
	names := make([]string, len(matches))
	for i, o := range matches {
		names[i] = o.spelled()
	}
	return nil, Usagef("--%s could be %s", name, strings.Join(names, " or "))
}
