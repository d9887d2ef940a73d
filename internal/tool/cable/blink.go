package cable

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"time"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/survey/physical"
)

// Blink is the result of --blink.
type Blink struct {
	// Port is the port whose LED blinks.
	Port report.Port
	// Seconds is how long the LED blinks, in seconds; 0 stops it.
	Seconds int
	// WholeSwitch is true if the firmware also lights the LED of the whole device.
	WholeSwitch bool
	// DryRun is true if nothing was changed, because of --dry-run.
	DryRun bool
	// Data is the attribute that is sent, in hex.
	Data string

	name, request string
}

// Blink lights the LED of p. Unless it is a dry run, the client must be writable.
func (r *Reader) Blink(ctx context.Context, p *fabric.Port, duration time.Duration, dryRun bool) (*Blink, error) {
	write, err := physical.PrepareBlink(ctx, r.Client, r.Fabric, p, duration)
	if err == nil && !dryRun {
		err = write.Send(ctx, r.Client)
	}
	if err != nil {
		return nil, err
	}
	end := newDescriber(site.New(r.Fabric, nil, r.Check.Names), nil, nil, nil).end(p)
	return &Blink{
		Port: end.Port, Seconds: write.Seconds, WholeSwitch: write.WholeSwitch, DryRun: dryRun,
		Data: hex.EncodeToString(write.Request.Data), name: end.title(), request: write.Request.String(),
	}, nil
}

// WriteText says what the LED does. A dry run also shows the bytes.
func (b *Blink) WriteText(w io.Writer) {
	verb := "will"
	if b.DryRun {
		verb = "would"
	}
	action := fmt.Sprintf("blink for %d s", b.Seconds)
	if b.Seconds == 0 {
		action = "stop blinking"
	}
	fmt.Fprintf(w, "%s: its LED %s %s\n", format.Printable(b.name), verb, action)
	if b.WholeSwitch {
		fmt.Fprintln(w, "this firmware lights the device's own LED with it")
	}
	if b.DryRun {
		fmt.Fprintf(w, "not sent: %s\n  %s\n", b.request, b.Data)
	}
}
