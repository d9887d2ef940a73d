// Package catalog lists the attributes that a snapshot holds. One row says how an attribute is taken, how its
// requests are told apart, whether it is read again for a second sample, and what in it is private.
package catalog

import (
	"sync"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Row describes one attribute. Every member but Layout has a safe zero value.
type Row struct {
	// Layout is the blank attribute. Its fields of type mad.Key are never stored.
	Layout mad.Attribute

	// Ask says what a snapshot asks each port. It is nil for an attribute that a reader asks for, as discovery does.
	Ask Ask
	// Again says what is asked again after the pause of --interval. Only a port that is asked again has a second
	// answer; a replay gives the first one for the others.
	Again Ask
	// Counts marks counters. Their answers have times, and a replay never gives one sample in place of another.
	Counts bool

	// Address is for an attribute that different ports or modifiers can mean the same copy of.
	Address Address
	// Index lists the bytes of a request that choose its answer, besides the modifier. The other bytes must be zero.
	Index []Span

	// Anonymize is [Public], [ByType] or a function of the attribute's own. Without one, --anonymize drops the attribute.
	Anonymize Scrub
}

// Kind returns the class and number of the attribute.
func (r *Row) Kind() mad.Kind { return r.Layout.Kind() }

var byKind = sync.OnceValue(func() map[mad.Kind]*Row {
	rows := make(map[mad.Kind]*Row, len(Rows))
	for i := range Rows {
		rows[Rows[i].Kind()] = &Rows[i]
	}
	return rows
})

// Find returns the row of an attribute, or nil.
func Find(kind mad.Kind) *Row {
	if kind.ID == mad.ClassPortInfoID {
		kind = classPortInfo{}.Kind()
	}
	return byKind()[kind]
}

// OfClass returns the rows of a management class, in the order in which they are asked.
func OfClass(class mad.Class) []*Row {
	var rows []*Row
	for i := range Rows {
		if Rows[i].Kind().Class == class {
			rows = append(rows, &Rows[i])
		}
	}
	return rows
}

// classPortInfo stands for the ClassPortInfo of every class.
type classPortInfo mad.ClassPortInfo

func (classPortInfo) Kind() mad.Kind { return mad.Kind{ID: mad.ClassPortInfoID} }

// Ask returns the requests for one target.
type Ask func(Target) []Query

// Query is one request.
type Query struct {
	Modifier uint32
	Fields   mad.Attribute // the layout with its index filled in; nil sends it blank
}

// Target is what a snapshot may ask. The class of an attribute decides which ports those are:
//
//   - subnet management: every port, along its directed route
//   - performance: every port whose counters were read, with PortSelect filled in
//   - congestion control and the Mellanox class: every port with a LID whose agent of that class answers
//   - the SA: one target without a port, for the whole table
type Target struct {
	Scope
	Port     *fabric.Port
	Counters *fabric.Sample // performance only: the port's counters
	// Held is set for congestion control and the Mellanox class. It fills in an attribute from the port's answer to
	// modifier 0, if that has arrived. The rows are asked again after each such answer, and no request is sent twice.
	Held func(attribute mad.Attribute) bool
}

// Scope is how much a snapshot is to hold.
type Scope struct {
	Full      bool
	SkipFDR10 bool
	Trusted   bool // the SA is asked with an SM_Key
}

// Address reduces the port by which a request enters its node, and its modifier, to what the answer depends on.
type Address func(entry *fabric.Port, modifier uint32) (mad.PortNum, uint32)

// Span is the bytes of an attribute from From up to, but not including, To.
type Span struct{ From, To int }

// Index holds the bytes of a row's spans, one after the other.
type Index [14]byte

// IndexOf returns the index of a request's attribute.
func (r *Row) IndexOf(request []byte) (index Index) {
	at := 0
	for _, span := range r.Index {
		copy(index[at:], request[min(span.From, len(request)):min(span.To, len(request))])
		at += span.To - span.From
	}
	return index
}

// TellsApart reports whether the index holds all that a request says. If not, two requests could get one key.
func (r *Row) TellsApart(request []byte) bool {
	for at, value := range request {
		if value != 0 && !r.indexes(at) {
			return false
		}
	}
	return true
}

func (r *Row) indexes(at int) bool {
	for _, span := range r.Index {
		if span.From <= at && at < span.To {
			return true
		}
	}
	return false
}

// Scrub replaces what is private in an answer, in place. It returns false to drop the answer. It is called twice for
// each: first so that the originals can be collected and numbered, and then to replace them.
type Scrub func(StandIns, Answer) (keep bool)

// Answer is a node's answer, or one record of the SA.
type Answer struct {
	Layout   mad.Attribute
	Modifier uint32
	Index    Index
	Data     []byte // a node's is padded with zeros to the length of a packet
}

// StandIns replaces each original by the same stand-in throughout a file.
type StandIns interface {
	// Fields replaces the GUIDs, GIDs, subnet prefixes and descriptions in a layout, and clears what follows it.
	Fields(data []byte, layout any)
	// Serial replaces a serial number, which is text padded with zeros or spaces. A blank one stays blank.
	Serial(text []byte)
}

// Public keeps an attribute as it is.
func Public(StandIns, Answer) bool { return true }

// ByType is for an attribute whose private fields all have the types that [StandIns.Fields] replaces.
func ByType(s StandIns, a Answer) bool {
	s.Fields(a.Data, a.Layout)
	return true
}
