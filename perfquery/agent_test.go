package perfquery_test

import (
	"sync"
	"time"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// agent is a performance agent with a clock of its own. It refuses the ports that it does not have.
type agent struct {
	caps     mad.PerfCaps
	basic    map[mad.PortNum]mad.PortCounters
	extended map[mad.PortNum]mad.PortCountersExtended
	seconds  int64
	noise    []byte // if set, the payload of every reply

	mu   sync.Mutex
	sets []mad.PortNum
	gids []mad.GID
}

func (a *agent) client() *umad.Client {
	port := umad.LocalPort{LID: 1, State: mad.PortActive, GID: mad.MakeGID(mad.DefaultPrefix, 1)}
	return umad.NewClient(umad.TransportFunc(a.answer), port, umad.Config{Writable: true})
}

func (a *agent) answer(p umad.Packet) []umad.Packet {
	a.mu.Lock()
	defer a.mu.Unlock()
	h, _ := mad.Decode[mad.Header](p.MAD)
	data := h.Class.Payload(p.MAD)
	port := mad.PortNum(data[1])
	basic, exists := a.basic[port]
	a.gids = append(a.gids, p.GID)
	switch {
	case a.noise != nil:
		copy(data, a.noise)
	case h.Attribute == mad.ClassPortInfoID:
		mad.Patch(data, mad.ClassPortInfo{CapabilityMask: uint16(a.caps), CapabilityMask2: uint32(a.caps >> 16)})
	case h.Method == mad.MethodSet:
		a.sets = append(a.sets, port)
	case !exists:
		h.Status = mad.StatusBadField
	case h.Attribute == basic.Kind().ID:
		mad.Patch(data, basic)
	default:
		mad.Patch(data, a.extended[port])
	}
	h.Method = mad.MethodGetResponse
	mad.Patch(p.MAD, h)
	p.Time = time.Unix(a.seconds, 0)
	return []umad.Packet{p}
}
