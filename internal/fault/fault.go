// Package fault gives an error a stable kind, for scripts, and advice, for people.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// Kind classifies an error. It is the "kind" of an error in JSON, so a released value never
// changes. A Kind is itself an error, which errors.Is matches against every error of that kind.
type Kind string

// The kinds. docs/json.md lists them for users.
const (
	Failed        Kind = "failed"
	Usage         Kind = "usage"
	BadInput      Kind = "bad_input"
	NotFound      Kind = "not_found"
	Ambiguous     Kind = "ambiguous"
	Permission    Kind = "permission"
	Refused       Kind = "refused"
	Unsupported   Kind = "unsupported"
	Interrupted   Kind = "interrupted"
	Incomplete    Kind = "incomplete"
	NoAdapter     Kind = "no_adapter"
	NoModule      Kind = "no_module"
	NotInfiniBand Kind = "not_infiniband"
	PortDown      Kind = "port_down"
	NoSM          Kind = "no_sm"
	DeviceRemoved Kind = "device_removed"
	Timeout       Kind = "timeout"
	Status        Kind = "mad_status"
	BadReply      Kind = "bad_reply"
	NotCaptured   Kind = "not_captured"
)

func (k Kind) Error() string { return string(k) }

// Error is a failure with a kind and, where there is one, a next step.
type Error struct {
	chain  [2]error // the kind and the cause
	advice string
}

// New formats an error like fmt.Errorf, %w included.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{chain: [2]error{kind, fmt.Errorf(format, args...)}}
}

// Advise returns a copy of e that tells the reader what to do next.
func (e *Error) Advise(format string, args ...any) *Error {
	return &Error{chain: e.chain, advice: fmt.Sprintf(format, args...)}
}

func (e *Error) cause() error { return e.chain[1] }

func (e *Error) Error() string { return e.cause().Error() }

// Unwrap puts the kind first, so that the outermost kind is the one KindOf finds.
func (e *Error) Unwrap() []error { return e.chain[:] }

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	var kind Kind
	switch {
	case errors.As(err, &kind):
		return kind
	case errors.Is(err, context.Canceled):
		return Interrupted
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case errors.Is(err, fs.ErrNotExist):
		return NotFound
	case errors.Is(err, fs.ErrPermission):
		return Permission
	}
	return Failed
}

// AdviceOf returns the outermost advice in err's chain, or "".
func AdviceOf(err error) string {
	var e *Error
	for errors.As(err, &e) {
		if e.advice != "" {
			return e.advice
		}
		err = e.cause()
	}
	return ""
}
