package replay

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// store holds the answers of the nodes. A large fabric has millions, so they are kept small and without pointers.
// All nodes are asked much the same, so each key is held once, and has a number.
type store struct {
	numbers map[Key]uint32
	keys    []Key  // by number
	latest  uint32 // the number of the key that was added last
	lists   map[*fabric.Node][]stored
	slabs   [][]byte // the answers, one after the other
}

const slabSize = 1 << 16

// stored is an answer of a node. A node's list is in order of key number.
type stored struct {
	key uint32
	at  uint32 // where the answer starts, counting through the slabs
}

// find returns where a key is in a list, or where it belongs.
func find(list []stored, key uint32) (i int, found bool) {
	return slices.BinarySearchFunc(list, key, func(a stored, key uint32) int { return cmp.Compare(a.key, key) })
}

// lookUp returns the list of n, and the place of a key in it.
func (s *store) lookUp(n *fabric.Node, key Key) (list []stored, i int, found bool) {
	number, known := s.numbers[key]
	if !known {
		return nil, 0, false
	}
	list = s.lists[n]
	i, found = find(list, number)
	return list, i, found
}

func (s *store) get(n *fabric.Node, key Key) (Answer, bool) {
	list, i, found := s.lookUp(n, key)
	if !found {
		return Answer{}, false
	}
	return s.read(list[i].at), true
}

func (s *store) put(n *fabric.Node, key *Key, a *Answer) {
	answer, list := s.add(key, a), s.lists[n]
	if i, found := find(list, answer.key); found {
		list[i] = answer
	} else {
		s.lists[n] = slices.Insert(list, i, answer)
	}
}

// setAll gives n the answers that add has returned, whose keys differ.
func (s *store) setAll(n *fabric.Node, list []stored) {
	if len(list) > 0 {
		slices.SortFunc(list, func(a, b stored) int { return cmp.Compare(a.key, b.key) })
		s.lists[n] = slices.Clone(list)
	}
}

func (s *store) delete(n *fabric.Node, key Key) {
	if list, i, found := s.lookUp(n, key); found {
		s.lists[n] = slices.Delete(list, i, i+1)
	}
}

func (s *store) keysOf(n *fabric.Node) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for _, a := range s.lists[n] {
			if !yield(s.keys[a.key]) {
				return
			}
		}
	}
}

// add keeps an answer that is in no list yet.
func (s *store) add(key *Key, a *Answer) stored {
	if s.numbers == nil {
		s.numbers, s.lists = map[Key]uint32{}, map[*fabric.Node][]stored{}
	}
	s.latest = s.numberOf(key)
	return stored{s.latest, s.write(a)}
}

func (s *store) numberOf(key *Key) uint32 {
	if next := s.latest + 1; int(next) < len(s.keys) && s.keys[next] == *key { // nodes tend to have their keys in one order
		return next
	}
	number, known := s.numbers[*key]
	if !known {
		number = uint32(len(s.keys))
		s.numbers[*key], s.keys = number, append(s.keys, *key)
	}
	return number
}

const silentBit = 1 << 16 // beside the status

// write appends three numbers and the data of an answer, which is no longer than a packet. It returns where.
func (s *store) write(a *Answer) uint32 {
	last := len(s.slabs) - 1
	if last < 0 || len(s.slabs[last])+3*binary.MaxVarintLen64+len(a.Data) > slabSize {
		s.slabs = append(s.slabs, make([]byte, 0, slabSize))
		last++
	}
	slab, outcome := s.slabs[last], uint64(a.Status)
	if a.Silent {
		outcome |= silentBit
	}
	at := last*slabSize + len(slab)
	slab = binary.AppendUvarint(slab, outcome)
	slab = binary.AppendUvarint(slab, uint64(a.After))
	slab = binary.AppendUvarint(slab, uint64(len(a.Data)))
	s.slabs[last] = append(slab, a.Data...)
	return uint32(at) // the limits of a snapshot keep all slabs below 4 GiB
}

func (s *store) read(at uint32) Answer {
	rest := s.slabs[at/slabSize][at%slabSize:]
	next := func() uint64 {
		number, size := binary.Uvarint(rest)
		rest = rest[size:]
		return number
	}
	outcome, after, size := next(), next(), next()
	a := Answer{Status: mad.Status(outcome), Silent: outcome&silentBit != 0, After: time.Duration(after)}
	if size > 0 {
		a.Data = rest[:size:size]
	}
	return a
}
