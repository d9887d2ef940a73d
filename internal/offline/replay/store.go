package replay

import (
	"iter"
	"slices"
	"sort"
	"time"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// store holds the answers of the nodes. A large fabric has millions, so they are kept small and without pointers.
type store struct {
	lists map[*fabric.Node][]stored // each in order of key
	slabs [][]byte                  // the data of all answers
}

const slabSize = 1 << 16

// stored is a Key and its Answer.
type stored struct {
	key    packedKey
	silent bool
	after  time.Duration
	at     uint32 // where its data starts, counting through the slabs
	size   uint16
	status mad.Status
}

// find returns where the key is in the list, or where it belongs.
func find(list []stored, key *packedKey) (i int, found bool) {
	if len(list) == 0 || list[len(list)-1].key.compare(key) < 0 { // a file gives the keys in order
		return len(list), false
	}
	return sort.Find(len(list), func(i int) int { return key.compare(&list[i].key) })
}

func (s *store) get(n *fabric.Node, key Key) (Answer, bool) {
	list, packed := s.lists[n], key.pack()
	i, found := find(list, &packed)
	if !found {
		return Answer{}, false
	}
	a := &list[i]
	return Answer{Data: s.data(a), Status: a.status, Silent: a.silent, After: a.after}, true
}

func (s *store) data(a *stored) []byte {
	if a.size == 0 {
		return nil
	}
	return s.slabs[a.at/slabSize][a.at%slabSize:][:a.size:a.size]
}

func (s *store) put(n *fabric.Node, key Key, a Answer) {
	answer := stored{key: key.pack(), silent: a.Silent, after: a.After, at: s.keep(a.Data), size: uint16(len(a.Data)), status: a.Status}
	list := s.lists[n]
	if i, found := find(list, &answer.key); found {
		list[i] = answer
	} else {
		s.set(n, slices.Insert(list, i, answer))
	}
}

// keep copies data, which is no longer than a packet, and returns where to.
func (s *store) keep(data []byte) uint32 {
	last := len(s.slabs) - 1
	if last < 0 || len(s.slabs[last])+len(data) > slabSize {
		s.slabs = append(s.slabs, make([]byte, 0, slabSize))
		last++
	}
	at := last*slabSize + len(s.slabs[last])
	s.slabs[last] = append(s.slabs[last], data...)
	return uint32(at)
}

func (s *store) delete(n *fabric.Node, key Key) {
	list, packed := s.lists[n], key.pack()
	if i, found := find(list, &packed); found {
		s.set(n, slices.Delete(list, i, i+1))
	}
}

func (s *store) reserve(n *fabric.Node, more int) {
	list := s.lists[n]
	s.set(n, append(make([]stored, 0, len(list)+more), list...))
}

func (s *store) set(n *fabric.Node, list []stored) {
	if s.lists == nil {
		s.lists = map[*fabric.Node][]stored{}
	}
	s.lists[n] = list
}

func (s *store) keys(n *fabric.Node) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for _, a := range s.lists[n] {
			if !yield(a.key.unpack()) {
				return
			}
		}
	}
}
