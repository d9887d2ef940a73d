package replay

import (
	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// The SA's answers to the questions of package inquiry are held among those of the node that they are about. The paths
// from a port are held one by one, and the answer to AllPaths says only whether all of them are.

const topicShift = 16

// inquiryKey returns a nil node if the capture lacks the port.
func (c *Capture) inquiryKey(kind mad.Kind, q inquiry.Question) (*fabric.Node, Key) {
	p := c.Fabric.PortByGUID(q.Port)
	if q.Topic == inquiry.Group {
		p = c.Fabric.Start.Base()
	}
	if p == nil {
		return nil, Key{}
	}
	return p.Node, Key{Kind: kind, Entry: p.Number, Modifier: uint32(q.Topic)<<topicShift | uint32(q.Which)}
}

// PutInquiry stores how a request of package inquiry ended. records is the one that came back, or all of a whole table.
// It reports false for any other request.
func (c *Capture) PutInquiry(r umad.Request, outcome Answer, records ...[]byte) bool {
	q, known := inquiry.Recognize(r)
	n, key := c.inquiryKey(r.Kind, q)
	if !known || n == nil {
		return false
	}
	outcome.Data = nil
	for _, record := range records {
		record = record[:min(len(record), len(r.Data))]
		if q.Topic != inquiry.AllPaths {
			outcome.Data = record
			continue
		}
		one := inquiry.Question{Topic: inquiry.OnePath, Port: q.Port, Which: uint16(decode[mad.PathRecord](record).DLID)}
		_, pathKey := c.inquiryKey(r.Kind, one)
		c.Put(n, pathKey, Answer{Data: record})
	}
	c.Put(n, key, outcome)
	return true
}

// inquire answers a question of package inquiry. answered is false if the SA's tables must.
func (q query) inquire(kind mad.Kind) (table Table, answered bool, err error) {
	question, known := inquiry.Recognize(umad.Request{Kind: kind, Method: q.method, Mask: q.mask, Data: q.template, Keyless: !q.trusted})
	n, key := q.inquiryKey(kind, question)
	if !known || n == nil {
		return Table{}, false, nil
	}
	a, held := q.Get(n, key)
	switch {
	case held && a.OK() && question.Topic == inquiry.AllPaths:
		table, err = q.heldPaths(n, key)
		return table, true, err
	case held:
		return Table{Answer: a}, true, nil
	case q.Machine != nil && !q.tablesTell(question):
		return Table{}, true, q.notCaptured()
	}
	return Table{}, false, nil
}

// tablesTell is false for the paths between other ports. Their level could only be guessed from that of the local
// port's paths, and the guess would make up credit loops.
func (q query) tablesTell(question inquiry.Question) bool {
	switch question.Topic {
	case inquiry.OnePath:
		return false
	case inquiry.AllPaths:
		return question.Port == q.Fabric.Start.GUID
	}
	return true
}

func (q query) heldPaths(n *fabric.Node, all Key) (table Table, err error) {
	for key, a := range q.Answers(n) {
		isPath := key.Kind == all.Kind && inquiry.Topic(key.Modifier>>topicShift) == inquiry.OnePath
		if !isPath || key.Entry != all.Entry || !a.OK() {
			continue
		}
		if err := table.add(decode[mad.PathRecord](a.Data)); err != nil {
			return Table{}, err
		}
	}
	return table, nil
}
