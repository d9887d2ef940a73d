// Package replay answers MADs from what was captured of a fabric, so that every query works without one.
//
// A [Capture] is a graph, which carries requests along their routes and answers for the attributes that
// it holds, and the raw answers of each node. It is a [umad.Host]. What was silent stays silent, at once;
// what is not held fails with [umad.ErrNotCaptured]; and a Set is refused.
package replay

import (
	"bytes"
	"iter"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Capture is what is known of a fabric, and of the machine that it was seen from. Once it is no longer
// changed, it is safe for concurrent use.
type Capture struct {
	// Fabric is indexed, and has a Start. It is nil if the machine was captured without a fabric.
	Fabric *fabric.Fabric
	// Time is when the capture began; zero for a source that does not say.
	Time time.Time
	// Anonymous means that its names and GUIDs have been replaced.
	Anonymous bool
	// Samples is how many times the counters were read.
	Samples int
	// Tables holds the SA's own answers. A table that is missing is derived from the nodes, if it can be.
	Tables map[mad.AttributeID]Table
	// Machine is nil if only the fabric is known. An adapter is then made up from Fabric.Start.
	Machine *Machine
	// Exact withholds the attributes in which a listing's graph has stand-ins. It is for callers that would
	// show them field by field, knowing nothing of [fabric.Unknown].
	Exact bool

	answers store
	scratch []stored // for PutAll
}

// New returns a capture that holds only what the graph does: its nodes, ports, cables and forwarding
// tables. The graph must be indexed and have a Start. Later changes to it show in the answers.
func New(f *fabric.Fabric) *Capture { return &Capture{Fabric: f} }

// Answer is how a request ended.
type Answer struct {
	Data   []byte // the attribute; zero bytes at its end may be left out
	Status mad.Status
	Silent bool
	// After is how long after the capture began a sample of counters arrived.
	After time.Duration
}

// Table is the SA's answer to a query for all records of a kind, or for its ClassPortInfo.
type Table struct {
	Answer
	Stride int  // bytes from one record to the next
	Cut    bool // see [umad.Packet]
}

// Put stores a node's answer, which must hold no keys, and copies its bytes. An attribute that the graph
// has a place for is decoded into it, unless it belongs to a later sample.
func (c *Capture) Put(n *fabric.Node, key Key, a Answer) {
	if c.note(n, &key, &a) {
		c.answers.put(n, &key, &a)
	} else {
		c.Delete(n, key)
	}
}

// PutAll is Put for all the answers of a node that has none yet. Their keys must differ. It keeps neither pointer.
func (c *Capture) PutAll(n *fabric.Node, answers iter.Seq2[*Key, *Answer]) {
	c.scratch = c.scratch[:0]
	for key, a := range answers {
		if c.note(n, key, a) {
			c.scratch = append(c.scratch, c.answers.add(key, a))
		}
	}
	c.answers.setAll(n, c.scratch)
}

// note trims an answer, and enters it in the count of samples and in the graph. It reports whether its bytes must be kept too.
func (c *Capture) note(n *fabric.Node, key *Key, a *Answer) (keep bool) {
	a.Data = bytes.TrimRight(a.Data, "\x00")
	if int(key.Sample) >= c.Samples && (key.Sample > 0 || key.counts()) {
		c.Samples = int(key.Sample) + 1
	}
	return !a.OK() || !key.describesGraph() || !absorb(n, key, a.Data)
}

// Delete forgets an answer. What the graph holds of it stays.
func (c *Capture) Delete(n *fabric.Node, key Key) { c.answers.delete(n, key) }

// OK reports whether the request succeeded.
func (a Answer) OK() bool { return !a.Silent && a.Status == 0 }

// Get returns a node's answer, if it is held.
func (c *Capture) Get(n *fabric.Node, key Key) (Answer, bool) {
	if a, ok := c.answers.get(n, key); ok {
		return a, true
	}
	if attribute := inGraph(n, key); attribute != nil {
		return Answer{Data: mad.Encode(attribute)}, true
	}
	return Answer{}, false
}

// latest is Get, except that an attribute that was not read again keeps its earlier answer. Counters do not.
func (c *Capture) latest(n *fabric.Node, key Key) (Answer, bool) {
	a, held := c.Get(n, key)
	for !held && key.Sample > 0 && !key.counts() {
		key.Sample--
		a, held = c.Get(n, key)
	}
	return a, held
}

// Answers yields all that is held of a node besides its Info, in order of key.
func (c *Capture) Answers(n *fabric.Node) iter.Seq2[Key, Answer] {
	return func(yield func(Key, Answer) bool) {
		for _, key := range c.keys(n) {
			if a, _ := c.Get(n, key); !yield(key, a) {
				return
			}
		}
	}
}

// Count returns how many answers Answers yields.
func (c *Capture) Count(n *fabric.Node) int { return len(c.keys(n)) }

func (c *Capture) keys(n *fabric.Node) []Key {
	keys := slices.AppendSeq(graphKeys(n), c.answers.keysOf(n))
	slices.SortFunc(keys, func(a, b Key) int { return a.Compare(&b) })
	return slices.Compact(keys)
}
