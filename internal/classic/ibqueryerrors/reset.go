package ibqueryerrors

import (
	"context"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// The bits of CounterSelect and CounterSelect2.
const (
	selectErrors          = 0x0fff // in PortCountersExtended, of CounterSelect2
	selectTraffic         = 0xf000
	select2Wait           = 0x01
	selectWideTraffic     = 0x0f
	selectWideCasts       = 0xf0
	select2WideWait       = 0x1000
	selectRcvErrorDetails = 0x3f
	selectDiscardDetails  = 0x0f
)

// Clearing says which counters to clear.
type Clearing struct {
	Errors, Traffic bool
	DryRun          bool
}

// Reset is one Set that clears counters.
type Reset struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Name is the node's name from the node name map, or else its description.
	Name string
	// Port is the number of the port; 255 means all ports of the node.
	Port mad.PortNum
	// Attribute is the attribute whose counters are cleared.
	Attribute string
	// Done is true if the Set succeeded. It is false after a failure, and in a dry run.
	Done bool
}

// Clear clears the counters of the ports that were read, and only those, since what the others counted
// would be lost unseen. It lists each Set in Resets, and those that failed in Gaps.
func (r *Result) Clear(ctx context.Context, client *umad.Client, c Clearing) error {
	sweep := fabric.NewSweep(client, "clearing counters", r.query.Sweep)
	clearPort := func(s *fabric.Sample, selected mad.PortNum) {
		for _, attribute := range c.attributes(selected, s.Caps, r.query.Details) {
			request := umad.NewRequest(r.reader.Address(s.Port), attribute, 0)
			request.Method = mad.MethodSet
			reset := &Reset{NodeGUID: s.Port.Node.GUID(), Name: r.scene.Name(s.Port.Node), Port: selected, Attribute: request.Name}
			r.Resets = append(r.Resets, reset)
			if !c.DryRun {
				sweep.Ask(s.Port.Node, fabric.Question{Port: s.Port, Request: request, Answer: func(umad.Reply) error {
					reset.Done = true
					return nil
				}})
			}
		}
	}
	for _, node := range r.checked {
		if node.total != nil && node.unread == 0 {
			clearPort(node.total, mad.AllPorts)
			continue
		}
		for _, s := range node.ports {
			clearPort(s, s.Port.Number)
		}
	}
	gaps, err := sweep.Run(ctx)
	r.Gaps = append(r.Gaps, gaps...)
	r.dryRun = c.DryRun
	return err
}

// attributes returns what to Set on one port of an agent with caps.
func (c Clearing) attributes(port mad.PortNum, caps mad.PerfCaps, details bool) []mad.Attribute {
	basic, wide := mad.PortCounters{PortSelect: port}, mad.PortCountersExtended{PortSelect: port}
	hasWide := caps.Any(mad.PerfExtended | mad.PerfExtendedNoCasts)
	if c.Errors {
		basic.CounterSelect = selectErrors
		basic.CounterSelect2 = when[uint8](caps.Any(mad.PerfXmitWait), select2Wait)
		wide.CounterSelect2 = when(caps.Any(mad.PerfExtendedErrors), selectErrors|when[uint32](caps.Any(mad.PerfXmitWait), select2WideWait))
	}
	if c.Traffic {
		basic.CounterSelect |= selectTraffic
		wide.CounterSelect = selectWideTraffic | when[uint16](caps.Any(mad.PerfExtended), selectWideCasts)
	}
	list := []mad.Attribute{basic}
	if c.Errors && details {
		list = append(list,
			mad.PortXmitDiscardDetails{PortSelect: port, CounterSelect: selectDiscardDetails},
			mad.PortRcvErrorDetails{PortSelect: port, CounterSelect: selectRcvErrorDetails})
	}
	if hasWide && (wide.CounterSelect != 0 || wide.CounterSelect2 != 0) {
		list = append(list, wide)
	}
	return list
}

func when[T uint8 | uint16 | uint32](condition bool, bits T) T {
	if condition {
		return bits
	}
	return 0
}
