package exporter

import (
	"context"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/survey/watch"
)

// DefaultPhysicalInterval is how often the physical layer is read, unless the command line says otherwise.
const DefaultPhysicalInterval = 10 * time.Minute

// layer is the last reading of the physical layer.
type layer struct {
	reading *physical.Reading // nil if there is none
	graph   *fabric.Fabric    // whose ports it is of
	ended   time.Time
	took    time.Duration
}

// readPhysical keeps the earlier reading if it fails.
func (x *Exporter) readPhysical(ctx context.Context, round *watch.Round) error {
	if round.Fabric.Unknown != 0 {
		return nil
	}
	began := time.Now()
	reading, err := physical.Read(ctx, round.Client, round.Fabric, physical.Routine(round.Fabric, x.Options))
	if err == nil {
		x.layer = layer{reading, round.Fabric, time.Now(), time.Since(began)}
	}
	return err
}

// follow carries the reading over to a new discovery.
func (l *layer) follow(f *fabric.Fabric) {
	if l.reading != nil && l.graph != f {
		l.reading, l.graph = l.reading.CarriedTo(f), f
	}
}

// writePhysical writes all of the physical layer but the ports.
func (x *Exporter) writePhysical(e *encoder) {
	l := &x.layer
	if l.reading == nil {
		return
	}
	e.real(physicalTime, "", unixTime(l.ended))
	e.real(physicalDuration, "", seconds(l.took))
	e.count(physicalRead, "", uint64(len(l.reading.Ports)))
	e.count(physicalUnread, "", uint64(len(l.reading.Unread)))

	switches := lists.Filter(l.graph.Switches(), func(n *fabric.Node) bool {
		return l.reading.Node(n) != nil && l.graph.Node(n.GUID()) == n // nodes that share a GUID would share a series
	})
	for _, n := range switches {
		hardware := l.reading.Node(n)
		pairs := []string{"guid", n.GUID().String(), "name", x.Check.Names.Short(n), "psid", hardware.PSID, "firmware", hardware.Firmware}
		if p := hardware.Product; p != nil {
			pairs = append(pairs, "part", p.Part, "serial", p.Serial)
		}
		e.count(switchInfo, labels(pairs...), 1)
	}
	for _, n := range switches {
		if t := l.reading.Node(n).Temperature; t != nil {
			e.real(switchTemperature, labels("guid", n.GUID().String()), float64(t.Now))
		}
	}
}

// writePhysicalPorts writes the signals and modules of the ports.
func writePhysicalPorts(e *encoder, rows []portRow) {
	for i := range rows {
		if row := &rows[i]; row.module != "" {
			e.count(moduleInfo, row.key+","+row.module, 1)
		}
	}
	for _, figure := range signalFigures() {
		for i := range rows {
			if row := &rows[i]; row.physical != nil && row.physical.Signal != nil {
				e.optional(figure.family, row.key, figure.of(row.physical.Signal))
			}
		}
	}
	for _, figure := range moduleFigures() {
		for i := range rows {
			if row := &rows[i]; row.module != "" {
				e.optional(figure.family, row.key, figure.of(row.physical.Module, row.physical.Module.LanesOf(row.lanes)))
			}
		}
	}
}

func (e *encoder) optional(f family, labels string, value *float64) {
	if value != nil {
		e.real(f, labels, *value)
	}
}

// takePhysical notes what was read of p, which never changes afterwards.
func (row *portRow) takePhysical(p *fabric.Port, reading *physical.Reading) {
	row.physical, row.lanes = reading.Port(p), p.Link().Width.Lanes()
	if m := reading.Module(p); m != nil {
		row.module = labels("cage", reading.Label(p).String(), "module", m.Type.String(),
			"vendor", m.Vendor, "part", m.Part, "serial", m.Serial)
	}
}

func plain[T ~float64](value *T) *float64 {
	if value == nil {
		return nil
	}
	return new(float64(*value))
}

type signalFigure struct {
	family
	of func(*physical.Signal) *float64
}

func signalFigures() []signalFigure {
	return []signalFigure{
		{rawBER, func(s *physical.Signal) *float64 { return plain(s.RawBER) }},
		{effectiveBER, func(s *physical.Signal) *float64 { return plain(s.EffectiveBER) }},
		{symbolBER, func(s *physical.Signal) *float64 { return plain(s.SymbolBER) }},
		{berPeriod, func(s *physical.Signal) *float64 { return new(s.Period.Seconds()) }},
		{effectiveErrors, func(s *physical.Signal) *float64 { return new(float64(s.EffectiveErrors)) }},
		{rawErrors, func(s *physical.Signal) *float64 {
			if len(s.RawErrors) == 0 {
				return nil
			}
			var sum float64
			for _, errors := range s.RawErrors {
				sum += float64(errors)
			}
			return &sum
		}},
	}
}

type moduleFigure struct {
	family
	of func(m *physical.Module, inUse []physical.Lane) *float64
}

func moduleFigures() []moduleFigure {
	return []moduleFigure{
		{moduleTemperature, func(m *physical.Module, _ []physical.Lane) *float64 { return plain(m.Temperature) }},
		{moduleTemperatureLimit, func(m *physical.Module, _ []physical.Lane) *float64 {
			if m.Limits.Temperature == nil {
				return nil
			}
			return plain(&m.Limits.Temperature.High)
		}},
		{receivePower, func(_ *physical.Module, inUse []physical.Lane) *float64 {
			return plain(physical.Dimmest(inUse, func(l physical.Lane) *register.DBm { return l.Receive }))
		}},
		{receivePowerLimit, func(m *physical.Module, _ []physical.Lane) *float64 {
			if m.Limits.Receive == nil {
				return nil
			}
			return plain(&m.Limits.Receive.Low)
		}},
		{transmitPower, func(_ *physical.Module, inUse []physical.Lane) *float64 {
			return plain(physical.Dimmest(inUse, func(l physical.Lane) *register.DBm { return l.Transmit }))
		}},
	}
}
