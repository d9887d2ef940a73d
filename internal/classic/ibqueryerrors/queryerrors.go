// Package ibqueryerrors finds the ports whose error counters are above their thresholds.
package ibqueryerrors

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Query says what to report.
type Query struct {
	Sweep fabric.Options
	SL    map[mad.LID]mad.SL
	Names namemap.Map
	Rules

	Details     bool // the causes of receive errors and discards
	Traffic     bool // data and packets too, for the ports that are reported
	TrafficOnly bool // data and packets of every port, and no errors
}

// Result is what a query found.
type Result struct {
	// Nodes lists the nodes that have something to report.
	Nodes []*Node
	// Summary counts the nodes and ports that were read.
	Summary Summary
	Rules
	// Resets lists each Set of -k or -K.
	Resets           []*Reset
	nodeview.Trouble // the gaps of discovery come first

	query   Query
	reader  *fabric.CounterReader
	checked []*nodeSamples
	scene   *nodeview.Scene
	dryRun  bool
}

// Summary counts only what was read.
type Summary struct {
	// NodesChecked is the number of nodes whose counters were read.
	NodesChecked int
	// BadNodes is the number of nodes with a counter above its threshold.
	BadNodes int
	// PortsChecked is the number of ports whose counters were read.
	PortsChecked int
	// BadPorts is the number of ports with a counter above its threshold.
	BadPorts int
	// QueryFailures is the number of queries for counters that failed.
	QueryFailures int
}

// Node is a node with something to report.
type Node struct {
	nodeview.Summary
	// AllPorts is the node's own sum over all ports. It is nil if the node has no such sum, or there is nothing in it to report.
	AllPorts *Counts
	// Ports lists the ports that have something to report.
	Ports []*Port

	node *fabric.Node
}

// Port is a port with something to report.
type Port struct {
	nodeview.Port
	Counts

	port *fabric.Port
}

// Counts are the counters that are reported of one port.
type Counts struct {
	// Errors has the error counters that are above their thresholds, by name.
	Errors mad.Counters
	// Details has the causes of `port_rcv_errors` and `port_xmit_discards`, under those keys. It is empty without --details.
	Details map[string]mad.Counters
	// Traffic has the data and packet counters, by name. It is empty without --data or --counters.
	Traffic mad.Counters
}

// nodeSamples is all that was read from one node.
type nodeSamples struct {
	ports  []*fabric.Sample
	total  *fabric.Sample
	unread int // ports
}

// Run reads the counters of those nodes of f that selected accepts. Every port is read: the sum that a node
// keeps over its ports can wrap or stop, and so hide one. If no port at all could be read, it returns an
// error along with the result.
func Run(ctx context.Context, client *umad.Client, f *fabric.Fabric, selected func(*fabric.Node) bool, q Query) (*Result, error) {
	r := &Result{Rules: q.Rules, query: q, scene: nodeview.New(f, q.Names)}
	r.Trouble = r.scene.Trouble()
	r.reader = &fabric.CounterReader{Options: q.Sweep, SL: q.SL, Totals: true, Detail: fabric.ErrorCounters}
	if q.Traffic || q.TrafficOnly {
		r.reader.Detail = fabric.AllCounters
	}
	ports := slices.DeleteFunc(f.CounterPorts(), func(p *fabric.Port) bool { return !selected(p.Node) })
	reading, err := r.reader.Read(ctx, client, ports)
	if err != nil {
		return nil, err
	}
	details := fabric.NewSweep(client, "reading details", q.Sweep)
	r.checked = groupByNode(ports, reading)
	for _, samples := range r.checked {
		r.check(samples, details)
	}
	gaps, err := details.Run(ctx)
	if err != nil {
		return nil, err
	}
	r.Summary.QueryFailures = len(reading.Gaps) + len(gaps)
	r.Gaps = slices.Concat(f.Gaps, reading.Gaps, gaps)
	switch {
	case len(r.checked) > 0:
	case len(r.Gaps) > 0:
		return r, fault.New(fault.Incomplete, "no port could be checked")
	case len(f.Nodes) == 1:
		return r, fault.New(fault.PortDown, "no port could be checked, since nothing is cabled to %s", f.Nodes[0]).
			Advise("check its cable, or choose another port with -C and -P")
	}
	return r, nil
}

// groupByNode leaves out the nodes of which no port was read.
func groupByNode(asked []*fabric.Port, reading *fabric.Reading) (list []*nodeSamples) {
	byNode := map[*fabric.Node]*nodeSamples{}
	for i := range reading.Samples {
		s := &reading.Samples[i]
		if s.Basic == nil && !s.Caps.Any(mad.PerfExtendedErrors) {
			continue // it has no error counters
		}
		if byNode[s.Port.Node] == nil {
			byNode[s.Port.Node] = new(nodeSamples)
			list = append(list, byNode[s.Port.Node])
		}
		byNode[s.Port.Node].ports = append(byNode[s.Port.Node].ports, s)
		byNode[s.Port.Node].unread--
	}
	for _, p := range asked {
		if samples := byNode[p.Node]; samples != nil {
			samples.unread++
		}
	}
	for i, total := range reading.Totals {
		if samples := byNode[total.Port.Node]; samples != nil && samples.total == nil {
			samples.total = &reading.Totals[i]
		}
	}
	return list
}

// check adds a node to the result, and queues the questions for its details.
func (r *Result) check(samples *nodeSamples, details *fabric.Sweep) {
	n := samples.ports[0].Port.Node
	node := &Node{Summary: r.scene.Summary(n), node: n}
	for _, s := range samples.ports {
		if counts := r.counts(s, s.Port.Number, details); counts != nil {
			node.Ports = append(node.Ports, &Port{r.scene.Port(s.Port), *counts, s.Port})
		}
	}
	// The sum is asked about last, so that a node that falls silent is reported by a port that a person can find.
	if samples.total != nil && !r.query.TrafficOnly {
		node.AllPorts = r.counts(samples.total, mad.AllPorts, details)
	}
	reported := node.AllPorts != nil || len(node.Ports) > 0
	errorsWithTraffic := r.query.Traffic && !r.query.TrafficOnly
	if reported && node.AllPorts == nil && samples.total != nil && errorsWithTraffic {
		// Exporters tell a switch from an adapter by this line.
		node.AllPorts = new(r.sift(samples.total))
	}
	if reported {
		r.Nodes = append(r.Nodes, node)
	}
	r.Summary.NodesChecked++
	if reported || samples.total == nil || samples.unread > 0 {
		r.Summary.PortsChecked += len(samples.ports)
	} else {
		r.Summary.PortsChecked += int(n.Info.NumPorts) // the sum covers an adapter's uncabled ports too
	}
	if reported && !r.query.TrafficOnly {
		r.Summary.BadNodes++
		r.Summary.BadPorts += len(node.Ports)
	}
}

// sift keeps the counters that the query asks for.
func (r *Result) sift(s *fabric.Sample) (counts Counts) {
	for _, c := range s.Counters() {
		switch {
		case isTraffic(c) && !c.Unsupported && (r.query.Traffic || r.query.TrafficOnly):
			counts.Traffic = append(counts.Traffic, c)
		case !r.query.TrafficOnly && r.exceeded(c):
			counts.Errors = append(counts.Errors, c)
		}
	}
	return counts
}

// counts returns what there is to report of a sample, or nil.
func (r *Result) counts(s *fabric.Sample, selected mad.PortNum, details *fabric.Sweep) *Counts {
	counts := r.sift(s)
	if counts.Errors == nil && !r.query.TrafficOnly {
		return nil
	}
	if r.query.Details {
		counts.Details = map[string]mad.Counters{}
		about := subject{s.Port.Node, s.Port, r.reader.Address(s.Port)}
		if selected == mad.AllPorts {
			about.port = nil
		}
		askDetails(details, about, &counts, "PortRcvErrors", mad.PortRcvErrorDetails{PortSelect: selected})
		askDetails(details, about, &counts, "PortXmitDiscards", mad.PortXmitDiscardDetails{PortSelect: selected})
	}
	return &counts
}

// subject is what a question for details is about.
type subject struct {
	node *fabric.Node
	port *fabric.Port // nil for the sum over all ports
	to   umad.Address
}

// askDetails asks for the causes of one error, if that is among those reported.
func askDetails[T mad.Attribute](s *fabric.Sweep, about subject, counts *Counts, errorName string, ask T) {
	if counts.Errors.Named(errorName) != nil {
		keep := func(v *T) { counts.Details[format.Key(errorName)] = mad.CountersOf(v) }
		s.Ask(about.node, fabric.NewQuestion(about.port, about.to, ask, 0, keep))
	}
}
