package ibcc

import (
	"context"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Survey puts the queries of ibccquery to each port of a fabric that has a LID, for options.Observe to keep the
// answers. It leaves out the log, whose counts start again when it is read.
//
// A silent port has no congestion control, or counts each request as a violation of its CC_Key. So it is asked
// no more, and the ports of a model are spared unless one of the first few answers.
func Survey(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) error {
	const scouts = 4
	sweep := fabric.NewSweep(client, "reading congestion control", options)
	seen, waiting := map[model]int{}, map[model][]*fabric.Port{}
	var greet func(p *fabric.Port)
	greet = func(p *fabric.Port) {
		answered := func() {
			surveyor{sweep, p}.settings()
			rest := waiting[modelOf(p)]
			delete(waiting, modelOf(p))
			for _, other := range rest {
				greet(other)
			}
		}
		sweep.Ask(p.Node, fabric.Question{
			Port: p, Request: umad.ClassPortInfoRequest(umad.ByLID(p.LID()), mad.ClassCongestion),
			Answer: func(umad.Reply) error { answered(); return nil }, Refused: answered,
		})
	}
	for p := range f.EndPorts() {
		// Under ibsim, OpenSM dies of a request in a class that it has not registered.
		if !p.LID().Unicast() || f.PortByLID(p.LID()) != p || p.RunsSM() {
			continue
		}
		m := modelOf(p)
		if seen[m]++; seen[m] <= scouts {
			greet(p)
		} else {
			waiting[m] = append(waiting[m], p)
		}
	}
	_, err := sweep.Run(ctx)
	return err
}

type model struct {
	vendor uint32
	device uint16
}

func modelOf(p *fabric.Port) model { return model{p.Node.Info.VendorID, p.Node.Info.DeviceID} }

type surveyor struct {
	sweep *fabric.Sweep
	port  *fabric.Port
}

func (s surveyor) settings() {
	n, to := s.port.Node, umad.ByLID(s.port.LID())
	s.blocks(KeyInfo{}, 0, 0)
	s.blocks(Clock{}, 0, 0)
	if n.IsSwitch() {
		s.blocks(Info{}, 0, 0)
		s.blocks(SwitchSetting{}, 0, 0)
		s.blocks(portBlock{}, 0, int(n.Info.NumPorts)/portsPerBlock)
		return
	}
	s.blocks(adapterBlock{}, 0, 0)
	s.sweep.Ask(n, fabric.NewQuestion(s.port, to, Info{}, 0, func(info *Info) {
		s.sweep.Ask(n, fabric.NewQuestion(s.port, to, tableBlock{}, 0, func(first *tableBlock) {
			s.blocks(tableBlock{}, 1, min(int(first.Limit)/entriesPerBlock, int(info.ControlTableCap)-1))
		}))
	}))
}

func (s surveyor) blocks(attribute mad.Attribute, first, last int) {
	s.sweep.AskEach(s.port.Node, mad.ClassCongestion, max(last-first+1, 0), func(i int) fabric.Question {
		request := umad.NewRequest(umad.ByLID(s.port.LID()), attribute, uint32(first+i))
		return fabric.Question{Port: s.port, Request: request, Answer: func(umad.Reply) error { return nil }}
	})
}
