package snapshot

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/offline/catalog"
	"ibkit/internal/offline/replay"
	"ibkit/internal/survey"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// queries returns what a row asks of a target in the sample that is being taken.
func (t *taker) queries(row *catalog.Row, target catalog.Target) []catalog.Query {
	ask := row.Ask
	if t.sample > 0 {
		ask = row.Again
	}
	if ask == nil {
		return nil
	}
	target.Scope = catalog.Scope{Full: t.options.Full, SkipFDR10: t.options.SkipFDR10, Trusted: t.options.Keyless != nil}
	return ask(target)
}

func questionOf(about *fabric.Port, to umad.Address, row *catalog.Row, q catalog.Query) fabric.Question {
	if q.Fields == nil {
		q.Fields = row.Layout
	}
	return question(about, to, q.Fields, q.Modifier)
}

func (t *taker) keyOf(p *fabric.Port, row *catalog.Row, q catalog.Query) replay.Key {
	var data []byte
	if q.Fields != nil {
		data = mad.Encode(q.Fields)
	}
	return replay.KeyOf(p, row.Kind(), q.Modifier, data, t.sample)
}

// subnetAttributes reads what subnet management offers besides the topology and the forwarding tables. Each attribute
// has a sweep of its own, so that a node that ignores one is still asked for the others.
func (t *taker) subnetAttributes(ctx context.Context) error {
	for _, row := range catalog.OfClass(mad.ClassSubnet) {
		gaps, err := t.optionally(ctx, "reading "+mad.NameOf(row.Layout), func(s *fabric.Sweep) {
			for p := range t.capture.Fabric.Ports() {
				if p.Info != nil && p.Base().Info != nil {
					t.askPort(s, p, row)
				}
			}
		})
		if err != nil {
			return err
		}
		t.trouble.Gaps = append(t.trouble.Gaps, gaps...)
	}
	return nil
}

func (t *taker) askPort(s *fabric.Sweep, p *fabric.Port, row *catalog.Row) {
	var wanted []catalog.Query
	for _, q := range t.queries(row, catalog.Target{Port: p}) {
		key := t.keyOf(p, row, q)
		a, held := t.capture.Get(p.Node, key)
		managerMissed := a.Silent && key.Kind == mad.SMInfo{}.Kind() // it was asked at its LID, and may answer along its route
		switch {
		case held && !managerMissed:
		case t.silent[p.Node]:
			t.capture.Put(p.Node, key, replay.Answer{Silent: true})
		default:
			wanted = append(wanted, q)
		}
	}
	s.AskEach(p.Node, mad.ClassSubnet, len(wanted), func(i int) fabric.Question { return questionOf(p, p.Route(), row, wanted[i]) })
}

// findMellanoxAgents reads the firmware versions, which shows who speaks the vendor's class.
func (t *taker) findMellanoxAgents(ctx context.Context) error {
	told, err := survey.Firmware(ctx, t.client, t.capture.Fabric, t.options.Options)
	for _, p := range survey.MellanoxPorts(t.capture.Fabric) {
		if _, ok := told[p.Node]; ok {
			t.agents[mlnx.Class] = append(t.agents[mlnx.Class], p)
		}
	}
	return err
}

// findCongestionAgents asks few ports of a silent model, since each may count the request as a violation of its CC_Key.
func (t *taker) findCongestionAgents(ctx context.Context) error {
	if !t.options.Full {
		return nil
	}
	found := func(_ *fabric.Sweep, p *fabric.Port) {
		t.agents[mad.ClassCongestion] = append(t.agents[mad.ClassCongestion], p)
	}
	_, err := survey.Survey{
		Task: "finding congestion control", Ports: survey.Addressable(t.capture.Fabric), Refused: found,
		Probe: func(p *fabric.Port) umad.Request {
			return umad.ClassPortInfoRequest(umad.ByLID(p.LID()), mad.ClassCongestion)
		},
		Answered: func(s *fabric.Sweep, p *fabric.Port, _ umad.Reply) error {
			found(s, p)
			return nil
		},
	}.Run(ctx, t.client, t.options.Options)
	return err
}

// agentAttributes reads the classes that only some ports have an agent for. One sweep covers a class, so that a port
// that stops answering is asked no more.
func (t *taker) agentAttributes(ctx context.Context) error {
	for _, class := range []mad.Class{mlnx.Class, mad.ClassCongestion} {
		s, rows := fabric.NewSweep(t.client, "reading settings", t.options.Options), catalog.OfClass(class)
		for _, p := range t.agents[class] {
			t.askAgent(s, p, rows, map[replay.Key]bool{})
		}
		if _, err := s.Run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// askAgent sends the requests that are not among those asked. An answer may make a row want more.
func (t *taker) askAgent(s *fabric.Sweep, p *fabric.Port, rows []*catalog.Row, asked map[replay.Key]bool) {
	held := func(attribute mad.Attribute) bool {
		a, ok := t.capture.Get(p.Node, replay.KeyOf(p, attribute.Kind(), 0, nil, 0))
		return ok && a.OK() && mad.Unmarshal(padded(make([]byte, mad.PacketSize), a.Data), attribute) == nil
	}
	for _, row := range rows {
		for _, query := range t.queries(row, catalog.Target{Port: p, Held: held}) {
			key := t.keyOf(p, row, query)
			if asked[key] {
				continue
			}
			asked[key] = true
			q := questionOf(p, umad.ByLID(p.LID()), row, query)
			if query.Modifier == 0 && query.Fields == nil {
				q.Answer = func(umad.Reply) error {
					t.askAgent(s, p, rows, asked)
					return nil
				}
			}
			s.Ask(p.Node, q)
		}
	}
}

// padded fills buffer with an attribute whose last zero bytes may be missing.
func padded(buffer, data []byte) []byte {
	clear(buffer[copy(buffer, data):])
	return buffer
}
