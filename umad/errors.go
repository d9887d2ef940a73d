package umad

import (
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// The failures that callers tell apart with errors.Is.
var (
	ErrNoAdapter     error = fault.NoAdapter     // no such device or port
	ErrNoModule      error = fault.NoModule      // ib_umad is not loaded
	ErrPermission    error = fault.Permission    // the umad device may not be opened
	ErrNotInfiniBand error = fault.NotInfiniBand // the port is Ethernet or Omni-Path
	ErrPortDown      error = fault.PortDown      // the local port's state does not allow the request
	ErrNoSM          error = fault.NoSM          // no subnet manager has configured the local port
	ErrDeviceRemoved error = fault.DeviceRemoved // the client is of no further use; open another
	ErrTimeout       error = fault.Timeout       // no attempt was answered
	ErrBadReply      error = fault.BadReply      // the answer does not fit the request
	ErrRefused       error = fault.Refused       // a write on a client or source that is only for reading
	ErrNotCaptured   error = fault.NotCaptured   // a recorded source does not hold the answer
	ErrIncomplete    error = fault.Incomplete    // the results that come with it are only a part
)

// Advice returns what an operator can do about an error from any ibkit package, or "".
func Advice(err error) string { return fault.AdviceOf(err) }

// StatusError is a reply that carries a failure.
type StatusError struct {
	Class  mad.Class
	Status mad.Status
}

func (e *StatusError) Error() string { return e.Status.Describe(e.Class) }

// Unwrap gives the error its kind.
func (e *StatusError) Unwrap() error { return fault.Status }
