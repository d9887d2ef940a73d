package partition

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// Mismatch is an adapter whose table is not that of the switch port which enforces partitions on it.
type Mismatch struct {
	Adapter *fabric.Port
	Dropped Table // the adapter's keys that the switch does not let through
	Lacking Table // the switch's keys that the adapter does not have
}

// Mismatches compares each of the adapters' ports with its switch port, where both tables are known.
func (t Tables) Mismatches(adapters []*fabric.Port) (list []Mismatch) {
	for _, p := range adapters {
		own, known := t[p]
		enforced, alsoKnown := t[p.Peer]
		if known && alsoKnown && Enforces(p.Peer) && !slices.Equal(own, enforced) {
			list = append(list, Mismatch{Adapter: p, Dropped: own.Beyond(enforced), Lacking: enforced.Beyond(own)})
		}
	}
	return list
}

// Union returns the partitions that any of the ports is known to be in, as for the ports of one host.
func (t Tables) Union(ports []*fabric.Port) Table {
	return NewTable(lists.FlatMap(ports, func(p *fabric.Port) []mad.PKey { return t[p] })...)
}

// Isolated returns those of ports that can talk to no other port of f, not even to the subnet manager's. A port whose
// table was not read is taken for a full member of the default partition.
func (t Tables) Isolated(f *fabric.Fabric, ports []*fabric.Port) []*fabric.Port {
	members, full := map[mad.PKey]int{}, map[mad.PKey]int{}
	for p := range f.EndPorts() {
		if p != p.FirstPlane() {
			continue
		}
		for _, key := range t.OrDefault(p) {
			members[key.Partition()]++
			if key.IsFull() {
				full[key.Partition()]++
			}
		}
	}
	hasPartner := func(key mad.PKey) bool { return members[key.Partition()] > 1 && full[key.Partition()] > 0 }
	return lists.Filter(ports, func(p *fabric.Port) bool {
		table, known := t[p]
		return known && !slices.ContainsFunc(table, hasPartner)
	})
}

// Outsiders takes the tables of some parties that must all talk to each other. It returns the indexes of a few
// without which the others can, in order.
func Outsiders(tables []Table) (outsiders []int) {
	classes := classesOf(tables)
	for _, a := range classes {
		for _, b := range classes {
			a.strangers += a.strangersIn(b)
		}
	}
	for len(classes) > 0 {
		worst := slices.MaxFunc(classes, compareBlame)
		if worst.strangers == 0 {
			break
		}
		outsiders = append(outsiders, worst.parties...)
		classes = slices.DeleteFunc(classes, func(c *class) bool { return c == worst })
		for _, c := range classes {
			c.strangers -= c.strangersIn(worst)
		}
	}
	slices.Sort(outsiders)
	return outsiders
}

// class is the parties that have one table.
type class struct {
	table     Table
	parties   []int
	strangers int // how many other parties each of them cannot talk to
}

func classesOf(tables []Table) (classes []*class) {
	byText := map[string]*class{}
	for i, table := range tables {
		text := table.String()
		if byText[text] == nil {
			byText[text] = &class{table: table}
			classes = append(classes, byText[text])
		}
		byText[text].parties = append(byText[text].parties, i)
	}
	return classes
}

func (c *class) strangersIn(other *class) int {
	switch {
	case c.table.Talks(other.table):
		return 0
	case c == other:
		return len(c.parties) - 1
	}
	return len(other.parties)
}

// compareBlame ranks by strangers, and then the class with fewer full memberships higher.
func compareBlame(a, b *class) int {
	if a.strangers != b.strangers {
		return a.strangers - b.strangers
	}
	return lists.Count(b.table, mad.PKey.IsFull) - lists.Count(a.table, mad.PKey.IsFull)
}
