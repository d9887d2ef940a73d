package physical

import (
	"context"
	"errors"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fault"
	"ibkit/umad"
)

// LongestBlink is the longest time that an LED can be given. One second more would mean for ever.
const LongestBlink = 0xfffe * time.Second

// Blink is the write that makes a port's LED blink.
type Blink struct {
	Request umad.Request
	Seconds int // 0 stops the blinking
	// WholeSwitch means that the firmware cannot light the port's LED without the device's own.
	WholeSwitch bool
}

// PrepareBlink finds a port's LED and returns the write, which it does not send. The time is rounded up to seconds.
func PrepareBlink(ctx context.Context, client *umad.Client, f *fabric.Fabric, p *fabric.Port, duration time.Duration) (Blink, error) {
	if duration < 0 || duration > LongestBlink {
		return Blink{}, fault.New(fault.BadInput, "an LED can blink for 0s to %s", LongestBlink)
	}
	r := newReader(f, Options{Ports: []*fabric.Port{p}})
	if err := r.run(ctx, client); err != nil {
		return Blink{}, err
	}
	local, found := r.locals[p]
	switch {
	case found:
	case len(r.result.Gaps) > 0:
		return Blink{}, r.result.Gaps[0].Err
	default:
		return Blink{}, fault.New(fault.Unsupported, "the LED of %s cannot be reached", p).
			Advise("it needs a port with a cable socket, on an NVIDIA device that has a LID and answers requests for its registers")
	}

	to, query := umad.ByLID(p.LID()), register.BeaconOf(local)
	var beacon register.Beacon
	reply, err := client.Do(ctx, query.Request(to))
	if err == nil {
		beacon, err = query.Decode(reply.Data)
	}
	// A snapshot does not hold the LED's state, and is only used for a dry run.
	if err != nil && !errors.Is(err, umad.ErrNotCaptured) {
		return Blink{}, err
	}
	seconds := (duration + time.Second - 1) / time.Second
	return Blink{beacon.Blink(to, local, uint16(seconds)), int(seconds), err == nil && !beacon.HasOwnLED}, nil
}

// Send makes the write, once. The client must be writable.
func (b Blink) Send(ctx context.Context, client *umad.Client) error {
	reply, err := client.Do(ctx, b.Request)
	if err != nil {
		return err
	}
	status, err := register.WriteStatus(reply.Data)
	if err == nil && status != 0 {
		return fault.New(fault.Status, "%s: the firmware refused it (register status %#x)", b.Request, status)
	}
	return err
}
