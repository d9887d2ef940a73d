// Package cnum reads numbers as C programs do (0x10 is 16, 010 is 8), but strictly: a sign,
// trailing text or a value out of range is an error, never a different number.
package cnum

import (
	"errors"
	"strconv"
	"strings"

	"ibkit/internal/fault"
)

// Unsigned is any unsigned integer type.
type Unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint
}

// Parse reads any value of T. The error calls the number what, such as "port".
func Parse[T Unsigned](what, text string) (T, error) {
	return Between(what, text, 0, ^T(0))
}

// Between reads a value from low to high.
func Between[T Unsigned](what, text string, low, high T) (T, error) {
	n, err := parse(text)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, fault.New(fault.BadInput, "%s %q is not a number", what, text).
			Advise("write it in decimal, in hex after 0x, or in octal after 0")
	case err != nil || n < uint64(low) || n > uint64(high):
		return 0, fault.New(fault.BadInput, "%s %s is out of range", what, text).
			Advise("give a value from %d to %d", uint64(low), uint64(high))
	}
	return T(n), nil
}

// Is reports whether text is written as a number, however large.
func Is(text string) bool {
	_, err := parse(text)
	return !errors.Is(err, strconv.ErrSyntax)
}

func parse(text string) (uint64, error) {
	digits, base := strings.TrimSpace(text), 10
	switch {
	case strings.HasPrefix(digits, "0x"), strings.HasPrefix(digits, "0X"):
		digits, base = digits[2:], 16
	case strings.HasPrefix(digits, "0"):
		base = 8
	}
	return strconv.ParseUint(digits, base, 64)
}
