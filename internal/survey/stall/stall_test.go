package stall_test

import (
	"math"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey/stall"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestTickSeconds(t *testing.T) {
	p := fabrictest.FatTree(fabrictest.Options{}).Leaves[0].Port(1)
	for _, c := range []struct {
		width       mad.Width
		speed       mad.Speed
		tick        uint8
		nanoseconds float64
	}{
		{mad.Width4x, mad.SDR, 0, 4}, {mad.Width1x, mad.SDR, 255, 1024},
		{mad.Width4x, mad.EDR, 31, 10.24}, {mad.Width4x, mad.HDR, 7, 0.32},
	} {
		p.Info = new(mad.PortInfo)
		p.SetLink(c.width, c.speed)
		if got := stall.TickSeconds(p, c.tick) * 1e9; math.Abs(got-c.nanoseconds) > 1e-6 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestOnlyPortsThatWaitedAreAskedAndOnlyOnce(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	p := tree.Leaves[0].Port(2)
	tree.Count(p, 0, func(c *mad.PortCountersExtended) { c.PortXmitWait = 1 })
	tree.Set(p, mad.PortSamplesControl{PortSelect: 2, Tick: 7}, 0)
	var reader fabric.CounterReader
	client := tree.Client(t)
	reading, err := reader.Read(t.Context(), client, tree.Fabric.CabledPorts())
	if err != nil {
		t.Fatal(err)
	}
	var ticks stall.Ticks
	asked := 0
	options := fabric.Options{Observe: func(*fabric.Node, fabric.Question, umad.Reply, error) { asked++ }}
	for range 2 {
		ticks.Learn(t.Context(), client, reader.Address, reading, options)
		ticks.Retry()
	}
	if asked != 1 || ticks.Seconds(p) != stall.TickSeconds(p, 7) || ticks.Seconds(p.Peer) != 0 {
		t.Errorf("%d questions gave %v and %v", asked, ticks.Seconds(p), ticks.Seconds(p.Peer))
	}
}
