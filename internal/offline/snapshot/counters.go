package snapshot

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/offline/catalog"
	"ibkit/internal/sweep"
	"ibkit/umad/mad"
)

// counters takes the samples. The optional counters that are read once come last, to keep their traffic out of the interval.
func (t *taker) counters(ctx context.Context) error {
	t.reader = &fabric.CounterReader{Options: t.options.Options, Detail: fabric.BothAttributes, Totals: true, SL: t.serviceLevels()}
	reading, err := t.takeSample(ctx)
	if err != nil {
		return err
	}
	t.trouble.Gaps = append(t.trouble.Gaps, reading.Gaps...)
	if t.options.Interval > 0 {
		reading, err = t.sampleAgain(ctx, reading)
		if err != nil {
			return err
		}
	}
	return t.optionalCounters(ctx, reading, func(row *catalog.Row) bool { return row.Again == nil })
}

func (t *taker) sampleAgain(ctx context.Context, first *fabric.Reading) (*fabric.Reading, error) {
	if err := t.client.Wait(ctx, t.options.Interval); err != nil {
		return nil, err
	}
	t.sample = 1
	defer func() { t.sample = 0 }()
	second, err := t.takeSample(ctx)
	if err != nil {
		return nil, err
	}
	known := map[*fabric.Node]bool{}
	for _, gap := range first.Gaps {
		known[gap.Node] = true
	}
	t.trouble.Gaps = append(t.trouble.Gaps, slices.DeleteFunc(second.Gaps, func(g fabric.Gap) bool { return known[g.Node] })...)
	return second, sweep.InTurn(ctx, t.subnetAttributes, t.agentAttributes)
}

func (t *taker) takeSample(ctx context.Context) (*fabric.Reading, error) {
	reading, err := t.reader.Read(ctx, t.client, t.capture.Fabric.CounterPorts())
	if err != nil {
		return nil, err
	}
	// 'perfquery LID' selects port 0, and what that means is up to the agent.
	_, err = t.optionally(ctx, "reading counters", func(s *fabric.Sweep) {
		var last *fabric.Port
		for _, sample := range reading.Samples {
			base := sample.Port.Base()
			if base != last && sample.Port.Number != 0 {
				t.askCounters(s, base, 0, catalog.Find(mad.PortCounters{}.Kind()), catalog.Query{})
				if sample.Extended != nil {
					t.askCounters(s, base, 0, catalog.Find(mad.PortCountersExtended{}.Kind()), catalog.Query{})
				}
			}
			last = base
		}
	})
	if err != nil {
		return nil, err
	}
	return reading, t.optionalCounters(ctx, reading, func(row *catalog.Row) bool { return row.Again != nil })
}

func (t *taker) askCounters(s *fabric.Sweep, p *fabric.Port, selected mad.PortNum, row *catalog.Row, queries ...catalog.Query) {
	s.AskEach(p.Node, mad.ClassPerformance, len(queries), func(i int) fabric.Question {
		q := questionOf(p, t.reader.Address(p), row, queries[i])
		q.Request.Data[1] = byte(selected) // every attribute has its PortSelect there
		return q
	})
}

// optionalCounters asks the ports of a reading for the performance attributes that are due.
func (t *taker) optionalCounters(ctx context.Context, reading *fabric.Reading, due func(*catalog.Row) bool) error {
	for _, row := range lists.Filter(catalog.OfClass(mad.ClassPerformance), due) {
		_, err := t.optionally(ctx, "reading "+mad.NameOf(row.Layout), func(s *fabric.Sweep) {
			ask := func(sample *fabric.Sample, selected mad.PortNum) {
				queries := t.queries(row, catalog.Target{Port: sample.Port, Counters: sample})
				if len(queries) > 0 {
					t.askCounters(s, sample.Port, selected, row, queries...)
				}
			}
			for i := range reading.Samples {
				ask(&reading.Samples[i], reading.Samples[i].Port.Number)
			}
			for i := range reading.Totals {
				ask(&reading.Totals[i], mad.AllPorts)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
