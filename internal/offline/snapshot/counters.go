package snapshot

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

func (t *taker) counters(ctx context.Context) error {
	reader := &fabric.CounterReader{Options: t.options.Options, Detail: fabric.BothAttributes, Totals: true, SL: t.serviceLevels()}
	reading, err := t.takeSample(ctx, reader)
	if err != nil {
		return err
	}
	t.trouble.Gaps = append(t.trouble.Gaps, reading.Gaps...)
	if t.options.Interval > 0 {
		if reading, err = t.sampleAgain(ctx, reader, reading); err != nil {
			return err
		}
	}
	return t.details(ctx, reader, reading)
}

func (t *taker) sampleAgain(ctx context.Context, reader *fabric.CounterReader, first *fabric.Reading) (*fabric.Reading, error) {
	if err := t.client.Wait(ctx, t.options.Interval); err != nil {
		return nil, err
	}
	t.sample++
	second, err := t.takeSample(ctx, reader)
	if err != nil {
		return nil, err
	}
	known := map[*fabric.Node]bool{}
	for _, gap := range first.Gaps {
		known[gap.Node] = true
	}
	t.trouble.Gaps = append(t.trouble.Gaps, slices.DeleteFunc(second.Gaps, func(g fabric.Gap) bool { return known[g.Node] })...)
	return second, nil
}

func (t *taker) takeSample(ctx context.Context, reader *fabric.CounterReader) (*fabric.Reading, error) {
	reading, err := reader.Read(ctx, t.client, t.capture.Fabric.CounterPorts())
	if err != nil {
		return nil, err
	}
	// 'perfquery LID' selects port 0, and what that means is up to the agent.
	_, err = t.optionally(ctx, "reading counters", func(s *fabric.Sweep) {
		var last *fabric.Port
		for _, sample := range reading.Samples {
			base := sample.Port.Base()
			if base != last && sample.Port.Number != 0 {
				askCounters(s, reader, base, 0, mad.PortCounters{})
				if sample.Extended != nil {
					askCounters(s, reader, base, 0, mad.PortCountersExtended{})
				}
			}
			last = base
		}
	})
	return reading, err
}

func askCounters(s *fabric.Sweep, reader *fabric.CounterReader, p *fabric.Port, selected mad.PortNum, attribute mad.Attribute) {
	s.AskEach(p.Node, mad.ClassPerformance, 1, func(int) fabric.Question {
		q := question(p, reader.Address(p), attribute, 0)
		q.Request.Data[1] = byte(selected) // every attribute has its PortSelect there
		return q
	})
}

// details reads the optional counters, once. Without Full, those are the causes of the errors that a port
// has, and if it has waited to send, the length of the tick in which it counts that.
func (t *taker) details(ctx context.Context, reader *fabric.CounterReader, reading *fabric.Reading) error {
	waited := func(s *fabric.Sample) bool { return s.Counters().Named("PortXmitWait").Value != 0 }
	never := func(*fabric.Sample) bool { return false }
	for _, group := range []struct {
		wanted     func(*fabric.Sample) bool
		attributes []mad.Attribute
	}{
		{waited, []mad.Attribute{mad.PortSamplesControl{}}},
		{hasCauses, []mad.Attribute{mad.PortRcvErrorDetails{}, mad.PortXmitDiscardDetails{}}},
		{never, []mad.Attribute{
			mad.PortExtendedSpeedsCounters{}, mad.PortOpRcvCounters{}, mad.PortFlowCtlCounters{}, mad.PortVLOpPackets{}, mad.PortVLOpData{},
			mad.PortVLXmitFlowCtlUpdateErrors{}, mad.PortVLXmitWaitCounters{}, mad.SwPortVLCongestion{}, mad.PortRcvConCtrl{},
			mad.PortSLRcvFECN{}, mad.PortSLRcvBECN{}, mad.PortXmitConCtrl{}, mad.PortVLXmitTimeCong{}, mad.PortXmitDataSL{}, mad.PortRcvDataSL{},
		}},
	} {
		unwanted := func(s fabric.Sample) bool { return !t.options.Full && !group.wanted(&s) }
		samples, totals := slices.DeleteFunc(slices.Clone(reading.Samples), unwanted), slices.DeleteFunc(slices.Clone(reading.Totals), unwanted)
		for _, attribute := range group.attributes {
			if _, err := t.optionally(ctx, "reading "+mad.NameOf(attribute), func(s *fabric.Sweep) {
				for _, sample := range samples {
					askCounters(s, reader, sample.Port, sample.Port.Number, attribute)
				}
				for _, total := range totals {
					askCounters(s, reader, total.Port, mad.AllPorts, attribute)
				}
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasCauses(s *fabric.Sample) bool {
	c := s.Counters()
	return c.Named("PortRcvErrors").Value|c.Named("PortRcvSwitchRelayErrors").Value|c.Named("PortXmitDiscards").Value != 0
}
