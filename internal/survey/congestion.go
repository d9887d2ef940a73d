package survey

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/attr/cc"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// CongestionControl puts the queries of ibccquery to each port, for options.Observe to keep the answers. It leaves out
// the log, whose counts start again when it is read.
func CongestionControl(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) error {
	_, err := Survey{
		Task: "reading congestion control", Ports: Addressable(f), Refused: askSettings,
		Probe: func(p *fabric.Port) umad.Request {
			return umad.ClassPortInfoRequest(umad.ByLID(p.LID()), mad.ClassCongestion)
		},
		Answered: func(s *fabric.Sweep, p *fabric.Port, _ umad.Reply) error {
			askSettings(s, p)
			return nil
		},
	}.Run(ctx, client, options)
	return err
}

func askSettings(s *fabric.Sweep, p *fabric.Port) {
	n, to := p.Node, umad.ByLID(p.LID())
	blocks := func(attribute mad.Attribute, first, last int) {
		s.AskEach(n, mad.ClassCongestion, last-first+1, func(i int) fabric.Question {
			request := umad.NewRequest(to, attribute, uint32(first+i))
			return fabric.Question{Port: p, Request: request, Answer: func(umad.Reply) error { return nil }}
		})
	}
	blocks(cc.KeyInfo{}, 0, 0)
	blocks(cc.Clock{}, 0, 0)
	if n.IsSwitch() {
		blocks(cc.Info{}, 0, 0)
		blocks(cc.SwitchSetting{}, 0, 0)
		blocks(cc.PortBlock{}, 0, int(n.Info.NumPorts)/cc.PortsPerBlock)
		return
	}
	blocks(cc.AdapterBlock{}, 0, 0)
	s.Ask(n, fabric.NewQuestion(p, to, cc.Info{}, 0, func(info *cc.Info) {
		s.Ask(n, fabric.NewQuestion(p, to, cc.TableBlock{}, 0, func(first *cc.TableBlock) {
			blocks(cc.TableBlock{}, 1, min(int(first.Limit)/cc.EntriesPerBlock, int(info.ControlTableCap)-1))
		}))
	}))
}
