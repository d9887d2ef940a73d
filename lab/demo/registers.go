package main

import (
	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
)

// plantRegisters gives the cluster its cables and hardware, of which ibsim knows nothing. The dirty and the flapping
// cable agree with their counters. One more link is weak, but error correction still hides that from the counters.
func (l *loader) plantRegisters() {
	c := l.Capture
	fabrictest.PlantRegisters(c)
	for _, n := range c.Fabric.Nodes {
		(&fabrictest.Tree{Capture: c}).SetFirmware(n, fabrictest.PlantedFirmware(n))
	}

	weak := l.nodes["leaf04"].Port(29)
	fabrictest.PlantSignal(c, weak, register.MakeBERCode(2, 5), register.MakeBERCode(4, 11))
	l.dimLane(weak, 2, 74)

	dirty := l.dirtyPort()
	fabrictest.PlantSignal(c, dirty, register.MakeBERCode(8, 5), register.MakeBERCode(6, 9))
	fabrictest.ChangePort(c, dirty, register.StatisticsOf, func(s *register.Statistics) {
		s.SymbolErrors, s.SymbolBER = symbolErrors, register.MakeBERCode(3, 12)
	})
	fabrictest.ChangePort(c, dirty, register.TroubleshootingOf, func(t *register.Troubleshooting) {
		t.Code = 15
		fabrictest.SetText(t.Message[:], "Bad signal integrity")
	})
	l.dimLane(dirty, 0, 58)

	const notMeant, alignmentLost, trainingReceived = 2, 4, 21
	flapping := l.flappingPort()
	for p, down := range map[*fabric.Port]register.LinkDown{
		flapping:      {Intent: notMeant, Blame: register.BlameLocal, LocalReason: alignmentLost, RemoteReason: trainingReceived},
		flapping.Peer: {Intent: notMeant, Blame: register.BlameRemote, LocalReason: trainingReceived, RemoteReason: alignmentLost},
	} {
		fabrictest.ChangePort(c, p, register.LinkDownOf, func(d *register.LinkDown) { *d = down })
		fabrictest.ChangePort(c, p, register.LinkEventsOf, func(e *register.LinkEvents) { e.Downs = linkDowns })
	}
}

// dimLane lowers the light that one lane receives, and moves most of the raw errors to that lane.
func (l *loader) dimLane(p *fabric.Port, lane int, microwatts uint16) {
	fabrictest.ChangePort(l.Capture, p, register.ModuleOf, func(m *register.Module) { m.Receive[lane] = microwatts })
	fabrictest.ChangePort(l.Capture, p, register.StatisticsOf, func(s *register.Statistics) {
		var others uint64
		for i := range s.RawErrors {
			s.RawErrors[i] /= uint64(2000 + 300*i)
			others += s.RawErrors[i]
		}
		s.RawErrors[lane] += s.CorrectedBits - others
	})
}
