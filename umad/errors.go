package umad

import (
	"io/fs"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// The failures that callers of any ibkit package tell apart with errors.Is. An agent's refusal is a
// [StatusError].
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
	ErrBadInput      error = fault.BadInput      // an argument makes no sense
	ErrNotFound      error = fault.NotFound      // nothing has that GUID or number
	ErrAmbiguous     error = fault.Ambiguous     // several ports have that LID
	ErrUnsupported   error = fault.Unsupported   // the device or this system cannot do that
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

type closedError struct{}

func (closedError) Error() string { return "the client is closed" }
func (closedError) Unwrap() error { return fs.ErrClosed }
