package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/internal/survey/stall"
	"ibkit/umad/mad"
)

const (
	uptime         = 9 * time.Hour    // since the counters were cleared
	interval       = 10 * time.Second // between the samples, which the emulated machine takes at uneven times
	wordsPerPacket = 520              // a 2 KiB payload and its headers
	usable         = 0.985            // of a link's data rate
	tick           = 31               // as PortSamplesControl reports it
)

// flow is steady traffic along the route that OpenSM chose.
type flow struct {
	exits []*fabric.Port
	gbps  float64
}

// usage is what one port sends.
type usage struct {
	gbps    float64
	stalled float64 // the share of time in which it has data but no credit
}

type loader struct {
	*replay.Capture
	nodes  map[string]*fabric.Node
	random *rand.Rand
	flows  []flow
}

// load replaces both samples of every port's counters, and adds the access registers.
func load(c *replay.Capture) {
	l := &loader{Capture: c, nodes: map[string]*fabric.Node{}, random: rand.New(rand.NewPCG(1, 1))}
	for _, n := range c.Fabric.Nodes {
		name, _, _ := strings.Cut(n.ShortName(), " ")
		l.nodes[name] = n
	}
	l.plantRegisters()
	l.runJobs()
	use := l.settle()
	for _, p := range c.Fabric.CounterPorts() {
		for sample := range c.Samples {
			l.count(p, sample, use)
		}
		l.put(p, p.Number, 0, mad.Encode(mad.PortSamplesControl{PortSelect: p.Number, Tick: tick}), mad.PortSamplesControl{}.Kind(), 0)
	}
}

// runJobs has 32 hosts train in a ring, eight write a checkpoint to one server, and the rest read data.
func (l *loader) runJobs() {
	gpu := func(i int) string { return fmt.Sprintf("gpu%03d", i+1) }
	for i := range 32 {
		l.send(gpu(i), gpu((i+17)%32), 70, 95)
	}
	for i := 32; i < 40; i++ {
		l.send(gpu(i), "oss07", 38, 42)
	}
	for i := 41; i < 48; i++ {
		l.send(fmt.Sprintf("oss%02d", i-40), gpu(i), 15, 45)
		l.send(gpu(i), fmt.Sprintf("mds%02d", i%2+1), 0.1, 0.6)
	}
	l.send("oss09", "login02", 2, 6)
	l.send("login03", "oss10", 1, 3)
}

func (l *loader) send(from, to string, least, most float64) {
	exit, lid := l.nodes[from].Port(1), l.nodes[to].Port(1).LID()
	f := flow{[]*fabric.Port{exit}, least + l.random.Float64()*(most-least)}
	for exit.Peer.Node.IsSwitch() {
		number, _ := exit.Peer.Node.Forward(lid)
		exit = exit.Peer.Node.Port(number)
		f.exits = append(f.exits, exit)
	}
	l.flows = append(l.flows, f)
}

// settle slows each flow to its share of its fullest link. The ports before that link wait for credit.
func (l *loader) settle() map[*fabric.Port]usage {
	offered, use := map[*fabric.Port]float64{}, map[*fabric.Port]usage{}
	for _, f := range l.flows {
		for _, p := range f.exits {
			offered[p] += f.gbps
		}
	}
	for _, f := range l.flows {
		share, narrowest := 1.0, 0
		for i, p := range f.exits {
			if s := usable * p.Link().DataGbps() / offered[p]; s < share {
				share, narrowest = s, i
			}
		}
		for i, p := range f.exits {
			u := use[p]
			u.gbps += f.gbps * share
			if i < narrowest {
				u.stalled = max(u.stalled, 1-share)
			}
			use[p] = u
		}
	}
	return use
}

func (l *loader) count(p *fabric.Port, sample int, use map[*fabric.Port]usage) {
	const bitsPerWord, keepAlive = 32, 1e-5
	var c mad.PortCountersExtended
	after := time.Duration(sample) * interval
	if p.Peer != nil {
		seconds := (uptime + after).Seconds()
		words := func(p *fabric.Port) uint64 { return uint64((use[p].gbps + keepAlive) * 1e9 / bitsPerWord * seconds) }
		c.PortXmitData, c.PortRcvData = words(p), words(p.Peer)
		c.PortXmitPkts, c.PortRcvPkts = c.PortXmitData/wordsPerPacket, c.PortRcvData/wordsPerPacket
		c.PortUnicastXmitPkts, c.PortUnicastRcvPkts = c.PortXmitPkts, c.PortRcvPkts
		c.PortXmitWait = uint64(use[p].stalled * seconds / stall.TickSeconds(p, tick))
	}
	l.damage(p, uint64(sample), &c)
	fabrictest.SetCounters(l.Capture, p, sample, after, c)
	// A real adapter takes port 0 to mean the one that is asked, which ibsim refuses.
	for _, kind := range []mad.Kind{mad.PortCounters{}.Kind(), c.Kind()} {
		if own, _ := l.Get(p.Node, replay.KeyOf(p, kind, 0, []byte{0, byte(p.Number)}, sample)); !p.Node.IsSwitch() {
			l.put(p, 0, sample, own.Data, kind, own.After)
		}
	}
}

func (l *loader) put(p *fabric.Port, selected mad.PortNum, sample int, data []byte, kind mad.Kind, after time.Duration) {
	data = append(slices.Clone(data), 0, 0)
	data[1] = byte(selected)
	l.Put(p.Node, replay.KeyOf(p, kind, 0, data, sample), replay.Answer{Data: data, After: after})
}

// What the two bad cables have counted by the first sample.
const symbolErrors, linkDowns = 18342, 23

func (l *loader) dirtyPort() *fabric.Port    { return l.nodes["leaf02"].Port(34) }
func (l *loader) flappingPort() *fabric.Port { return l.nodes["gpu012"].Port(1) }

// damage plants a dirty cable and one that flaps.
func (l *loader) damage(p *fabric.Port, sample uint64, c *mad.PortCountersExtended) {
	dirty, flapping := l.dirtyPort(), l.flappingPort()
	switch p {
	case dirty:
		c.SymbolErrorCounter, c.PortRcvErrors = symbolErrors+57*sample, 1207+4*sample
		details := mad.PortRcvErrorDetails{PortLocalPhysicalErrors: 1207}
		l.put(p, p.Number, 0, mad.Encode(details), details.Kind(), 0)
	case flapping, flapping.Peer:
		c.LinkDownedCounter = linkDowns + sample
	}
}

// keepOwnAdapter drops the lab's second adapter, on which OpenSM runs.
func keepOwnAdapter(m *replay.Machine) {
	const other = "vhca1"
	maps.DeleteFunc(m.Files, func(name string, _ replay.File) bool {
		return strings.Contains(name, other) || strings.Contains(name, "1/ibdev") || strings.HasSuffix(name, "1/port")
	})
	delete(m.Verbs.RepliesByDevice, other)
	delete(m.Verbs.ResourcesByDevice, other)
	m.Verbs.LinkList = m.Verbs.LinkList[:1]
}
