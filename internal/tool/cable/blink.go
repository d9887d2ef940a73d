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

// Blink is the write that made a port's LED blink, or would have.
type Blink struct {
	Port    report.Port
	Seconds int // 0 stops it
	// WholeSwitch means that the firmware lights the device's own LED too.
	WholeSwitch bool
	DryRun      bool
	Data        string // the attribute that is sent, in hex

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
