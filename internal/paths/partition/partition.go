// Package partition reads the P_Key tables of a fabric, and tells which ports can talk to each other.
//
// Two ports can talk if they share a partition in which at least one of them is a full member.
package partition

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// Table is the partitions of a port: one key for each, in order of partition. See [NewTable].
type Table []mad.PKey

// NewTable drops the unused entries of a port's table. A port that is both kinds of member counts as a full one.
func NewTable(keys ...mad.PKey) Table {
	table := lists.Filter(keys, func(key mad.PKey) bool { return key.Partition() != 0 })
	slices.SortFunc(table, func(a, b mad.PKey) int { return cmp.Or(byPartition(a, b), cmp.Compare(b, a)) })
	return slices.CompactFunc(table, func(a, b mad.PKey) bool { return a.Partition() == b.Partition() })
}

func byPartition(a, b mad.PKey) int { return cmp.Compare(a.Partition(), b.Partition()) }

// Key returns the port's key for a partition, which may be given by either of its keys.
func (t Table) Key(partition mad.PKey) (key mad.PKey, member bool) {
	i, member := slices.BinarySearchFunc(t, partition, byPartition)
	if !member {
		return 0, false
	}
	return t[i], true
}

// Has reports whether the port is in a partition, as either kind of member.
func (t Table) Has(partition mad.PKey) bool {
	_, member := t.Key(partition)
	return member
}

// TalksIn reports whether two ports can talk in one partition.
func (t Table) TalksIn(partition mad.PKey, other Table) bool {
	own, member := t.Key(partition)
	theirs, shared := other.Key(partition)
	return member && shared && (own.IsFull() || theirs.IsFull())
}

// Shared returns the lowest partition in which two ports can talk, which is the one that OpenSM gives their path.
func (t Table) Shared(other Table) (partition mad.PKey, found bool) {
	for _, key := range t {
		if t.TalksIn(key, other) {
			return key.Partition(), true
		}
	}
	return 0, false
}

// Talks reports whether two ports can talk in any partition.
func (t Table) Talks(other Table) bool {
	_, found := t.Shared(other)
	return found
}

// Beyond returns the keys of t that other does not cover: other lacks the partition, or is only a limited member
// where t is a full one.
func (t Table) Beyond(other Table) Table {
	return lists.Filter(t, func(key mad.PKey) bool {
		theirs, member := other.Key(key)
		return !member || key.IsFull() && !theirs.IsFull()
	})
}

// String gives the form "0x0001 (full), 0x7fff (limited)", or "no partition".
func (t Table) String() string {
	if len(t) == 0 {
		return "no partition"
	}
	return strings.Join(lists.Map(t, Membership), ", ")
}

// Membership words a key as "0x0001 (full)" or "0x7fff (limited)".
func Membership(key mad.PKey) string {
	if key.IsFull() {
		return key.Partition().String() + " (full)"
	}
	return key.String() + " (limited)"
}

// Tables holds the table of each port that was read whole. A port that is in no partition has an empty one.
type Tables map[*fabric.Port]Table

// MayTalk is false only if both tables are known, and the ports cannot talk.
func (t Tables) MayTalk(a, b *fabric.Port) bool {
	first, knownFirst := t[a]
	second, knownSecond := t[b]
	return !knownFirst || !knownSecond || first.Talks(second)
}

// DeafTo returns a test for [fabric.Options.Deaf]: whether a port must drop the counter and vendor queries of the
// local port. Those travel in the default partition, so it is nil unless the local port is a limited member of that.
func (t Tables) DeafTo(local *fabric.Port) func(*fabric.Port) bool {
	local = local.Base()
	if key, _ := t[local].Key(mad.DefaultPKey); key != mad.DefaultLimitedPKey {
		return nil
	}
	return func(p *fabric.Port) bool {
		table, known := t[p.Base()]
		return known && !local.SharesAddress(p.Base()) && !table.TalksIn(mad.DefaultPKey, t[local])
	}
}

// Deaf lists the ports with addresses of their own that cannot answer the local port of f; see [Tables.DeafTo].
func (t Tables) Deaf(f *fabric.Fabric) []*fabric.Port {
	if len(t) == 0 {
		return nil
	}
	isDeaf := t.DeafTo(f.Start)
	if isDeaf == nil {
		return nil
	}
	return lists.Filter(slices.Collect(f.EndPorts()), func(p *fabric.Port) bool { return isDeaf(p) && p == p.FirstPlane() })
}

// Limitation says why the counters of some deaf ports are missing, and UseFullMember what to do about it.
func Limitation(deaf []*fabric.Port) string {
	nodes := words.Count(len(deaf), "node that is not a full member", "nodes that are not full members")
	return "this port is a limited member of the default partition, so " + nodes + " cannot answer it"
}

// UseFullMember is the advice that goes with [Limitation].
const UseFullMember = "run this on a full member, such as the subnet manager's host"

// Partition is the members of one partition, in the order of [fabric.Fabric.EndPorts].
type Partition struct {
	Number        mad.PKey // without the bit of full membership
	Full, Limited []*fabric.Port
}

// Partitions lists the partitions of the adapters, routers and switches of f, in order of number.
func (t Tables) Partitions(f *fabric.Fabric) []Partition {
	byNumber := map[mad.PKey]Partition{}
	for p := range f.EndPorts() {
		for _, key := range t[p] {
			partition := byNumber[key.Partition()]
			partition.Number = key.Partition()
			if key.IsFull() {
				partition.Full = append(partition.Full, p)
			} else {
				partition.Limited = append(partition.Limited, p)
			}
			byNumber[partition.Number] = partition
		}
	}
	return slices.SortedFunc(maps.Values(byNumber), func(a, b Partition) int { return cmp.Compare(a.Number, b.Number) })
}

// OrDefault takes a port whose table was not read to be in the default partition only.
func (t Tables) OrDefault(p *fabric.Port) Table {
	if table, read := t[p]; read {
		return table
	}
	return Table{mad.DefaultPKey}
}
