package replay

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func samePartition(a, b mad.PKey) bool { return a.Partition() == b.Partition() }

// admits reports whether the query allows a path in the partition of key.
func (pq *pathQuery) admits(key mad.PKey) bool {
	return pq.mask&mad.Components(pq.want, "PKey") == 0 || samePartition(key, pq.want.PKey)
}

// keysOf returns the P_Keys of a port. One whose table is not held is taken to be in the usual partition.
func (pq *pathQuery) keysOf(p *fabric.Port) []mad.PKey {
	keys, known := pq.keys[p]
	if known {
		return keys
	}
	for block := uint32(0); block <= uint32(p.Node.Info.PartitionCap)/uint32(len(mad.PKeyTable{}.PKeys)); block++ {
		a, held := pq.Get(p.Node, KeyOf(p, mad.PKeyTable{}.Kind(), block, nil, 0))
		if !held || !a.OK() {
			break
		}
		known, keys = true, append(keys, decode[mad.PKeyTable](a.Data).PKeys[:]...)
	}
	if !known {
		keys = []mad.PKey{pq.policy.PKey.Full()}
	}
	pq.keys[p] = slices.DeleteFunc(keys, func(key mad.PKey) bool { return samePartition(key, 0) })
	return pq.keys[p]
}

// partition returns the P_Key by which two ports talk, or ErrTimeout if they cannot. Like OpenSM, it takes
// the shared partition with the lowest number.
func (pq *pathQuery) partition(from, to *fabric.Port) (mad.PKey, error) {
	var lowest mad.PKey
	for _, own := range pq.keysOf(from) {
		talks := func(other mad.PKey) bool { return samePartition(own, other) && (own | other).IsFull() }
		if pq.admits(own) && (lowest == 0 || own.Partition() < lowest.Partition()) && slices.ContainsFunc(pq.keysOf(to), talks) {
			lowest = own
		}
	}
	if lowest == 0 {
		return 0, umad.ErrTimeout
	}
	if !samePartition(lowest, pq.policy.PKey) && pq.method != mad.MethodGet {
		return 0, fault.New(fault.NotCaptured, "the service level of paths in partition %s was not captured", lowest)
	}
	return lowest, nil
}
