package isolate

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

func label(e ledger.End) string { return fmt.Sprintf("%s[%d]", e.Name, e.Port) }

func operand(e ledger.End) string { return place.Operands(e.Name, mad.GUID(e.NodeGUID), e.Port) }

func subjectOf(e *ledger.Entry) string {
	if e.Peer == nil {
		return label(e.Port)
	}
	return label(e.Port) + " - " + label(*e.Peer)
}

// WriteText says what was done, or would be.
func (c *Change) WriteText(w io.Writer, style report.Style) {
	p := report.Printer{Writer: w, Style: style}
	p.Aside("cable", c.Subject)
	p.Aside("port", c.site.Label(c.Port)+" "+c.outcome())
	if serial := c.act().Serial; serial != nil {
		p.Aside("serial", *serial+c.sameCable())
	}
	if len(c.CutOff) > 0 {
		p.Aside("cut off", words.Series(lists.Map(c.CutOff, c.nameOfCutOff)))
	} else if !c.enables {
		p.Aside("cut off", "no host")
	}
	if u := c.Uplinks; u != nil {
		p.Aside("uplinks", fmt.Sprintf("%s keeps %d of %d", c.site.Name(u.Switch.At), u.Remaining, u.Total))
	}
	for _, twin := range c.Twins {
		effect := "removing it takes that link down too"
		if !twin.Linked {
			effect = "it has no link now"
		}
		p.Aside("twin", twin.Subject+" shares the module; "+effect)
	}
	if len(c.OtherPlanes) > 0 {
		p.Aside("planes", "the cable also carries "+words.Series(lists.Map(c.OtherPlanes, c.planeOperand))+"; give each its own command")
	}
	if !c.Complete {
		p.Aside("unread", "part of the fabric did not answer, and is treated as missing")
	}
	if !c.DryRun && c.Error == nil {
		p.Aside("next", c.next())
	}
}

func (c *Change) planeOperand(p report.Port) string { return c.site.Label(p.At) }

func (c *Change) outcome() string {
	state := "disabled"
	if c.enables {
		state = "enabled"
	}
	switch {
	case c.Needless:
		return "is " + state + " already, so only the ledger changes"
	case c.DryRun:
		return "would be " + state
	case !c.act().Confirmed:
		return "has not confirmed that it is " + state
	}
	return "is " + state
}

func (c *Change) sameCable() string {
	if !c.enables || c.Entry.Isolated == nil || c.Entry.Isolated.Serial == nil {
		return ""
	}
	if old := *c.Entry.Isolated.Serial; old != *c.Entry.Restored.Serial {
		return ", in place of " + old
	}
	return ", the same as before"
}

func (c *Change) next() string {
	if c.enables {
		return "once the link is up, 'ibkit cable " + operand(c.Entry.Port) + " --soak 12m' tests the repair"
	}
	return "after the repair, 'ibkit restore " + operand(c.Entry.Port) + "' brings it back"
}

// List is what isolate prints without a PLACE.
type List struct {
	// Entries lists the cables that are isolated now, and with --all also those that have been restored.
	Entries []*ledger.Entry
}

// WriteText prints each entry with its age.
func (l List) WriteText(w io.Writer, style report.Style, now time.Time) {
	p := report.Printer{Writer: w, Style: style}
	if len(l.Entries) == 0 {
		fmt.Fprintln(w, "nothing is isolated")
	}
	for _, e := range l.Entries {
		if e.IsOut() {
			p.Aside("out", fmt.Sprintf("%s, for %s", subjectOf(e), words.Duration(max(now.Sub(e.Isolated.Time), 0))))
		} else {
			p.Aside("back", subjectOf(e))
		}
		for _, a := range e.Earlier {
			p.Aside("", "isolated earlier, "+describe(&a))
		}
		for i, a := range []*ledger.Act{e.Isolated, e.Restored} {
			if a != nil {
				p.Aside("", []string{"isolated", "restored"}[i]+" "+describe(a))
			}
		}
		if e.IsOut() {
			p.Aside("", "next: ibkit restore "+operand(e.Port))
		}
	}
}

func describe(a *ledger.Act) string {
	text := fmt.Sprintf("%s by %s: %s", when(a.Time), a.Who, cmp.Or(a.Reason, "no reason given"))
	if a.Serial != nil {
		text += "; serial " + *a.Serial
	}
	if !a.Confirmed {
		text += "; the port did not confirm it"
	}
	return text
}

func (c *Change) nameOfCutOff(n report.Node) string {
	if n.At == c.site.Fabric.Start.Node {
		return c.site.Name(n.At) + " (this host, so run 'ibkit restore' here)"
	}
	return c.site.Name(n.At)
}
