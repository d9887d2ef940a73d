package snapshot

import (
	"context"
	"errors"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/offline/replay"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/paths/multicast"
	"ibkit/internal/paths/partition"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// readPaths runs the readers that check has for partitions, lanes and multicast, so that it finds the same in the file.
// From then on, the nodes that cannot answer a limited member of the default partition are not asked by LID.
func (t *taker) readPaths(ctx context.Context) error {
	t.optional = true
	defer func() { t.optional = false }()
	f, options := t.capture.Fabric, t.options.Options
	options.Observe = t.keepWithInquiries
	tables, gaps, err := partition.Read(ctx, t.client, partition.Ports(f), options)
	if err != nil {
		return err
	}
	t.options.Deaf = tables.DeafTo(f.Start)
	if deaf := tables.Deaf(f); len(deaf) > 0 {
		limited := fault.New(fault.Incomplete, "%s, and their counters are not saved", partition.Limitation(deaf)).
			Advise(partition.UseFullMember)
		t.trouble.Gaps = append(t.trouble.Gaps, fabric.Gap{Node: f.Start.Node, Port: f.Start, Attribute: "PortCounters", Err: limited})
	}
	info, asked := t.capture.Tables[mad.ClassPortInfoID]
	noSA := !asked || info.Silent
	levels, err := lanes.Read(ctx, t.client, f, lanes.Options{Options: options, Partitions: tables, NoSA: noSA})
	if err != nil {
		return err
	}
	// A refusal is an answer like any other.
	timedOut := func(gap fabric.Gap) bool { return errors.Is(gap.Err, umad.ErrTimeout) }
	t.trouble.Gaps = append(t.trouble.Gaps, lists.Filter(append(gaps, levels.Gaps...), timedOut)...)
	_, err = multicast.Read(ctx, t.client, f, multicast.Options{Options: options, Partitions: tables, NoSA: noSA, HaveTables: true})
	return err
}

// keepWithInquiries is keep for sweeps that also ask the SA. A table that arrived in part is as good as none.
func (t *taker) keepWithInquiries(n *fabric.Node, q fabric.Question, reply umad.Reply, err error) {
	r := q.Request
	outcome, known := answerOf(reply, err)
	if r.Kind.Class != mad.ClassSA || !known {
		t.keep(n, q, reply, err)
		return
	}
	var records [][]byte
	switch {
	case !outcome.OK():
	case r.Method != mad.MethodGetTable:
		records = [][]byte{reply.Data}
	default:
		records, err = reply.Rows(len(r.Data))
		if err != nil || reply.Cut {
			outcome, records = replay.Answer{Silent: true}, nil
		}
	}
	if !t.capture.PutInquiry(r, outcome, records...) {
		t.reportUnsaved(n, q)
	}
}
