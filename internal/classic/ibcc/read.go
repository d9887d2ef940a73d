package ibcc

import (
	"context"
	"slices"

	"ibkit/internal/attr/cc"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func get[T mad.Attribute](ctx context.Context, a agent, block int) (*T, error) {
	var blank T
	return call[T](ctx, a, umad.NewRequest(a.to, blank, uint32(block)))
}

func call[T any](ctx context.Context, a agent, r umad.Request) (*T, error) {
	reply, err := a.do(ctx, r)
	if err != nil {
		return nil, err
	}
	value := new(T)
	return value, mad.Unmarshal(reply.Data, value)
}

func (a agent) classPortInfo(ctx context.Context, r *Result) (err error) {
	r.ClassPortInfo, err = call[mad.ClassPortInfo](ctx, a, umad.ClassPortInfoRequest(a.to, mad.ClassCongestion))
	return err
}

func (a agent) info(ctx context.Context, r *Result) (err error) {
	r.Info, err = get[cc.Info](ctx, a, 0)
	return err
}

func (a agent) keyInfo(ctx context.Context, r *Result) (err error) {
	r.KeyInfo, err = get[cc.KeyInfo](ctx, a, 0)
	return err
}

func (a agent) switchSetting(ctx context.Context, r *Result) (err error) {
	r.SwitchSetting, err = get[cc.SwitchSetting](ctx, a, 0)
	return err
}

func (a agent) clock(ctx context.Context, r *Result) (err error) {
	r.Clock, err = get[cc.Clock](ctx, a, 0)
	return err
}

func (a agent) log(ctx context.Context, r *Result) error {
	reply, err := a.do(ctx, umad.NewRequest(a.to, cc.LogHeader{}, 0))
	if err != nil {
		return err
	}
	return r.decodeLog(reply.MAD[min(cc.LogOffset, len(reply.MAD)):])
}

func (r *Result) decodeLog(data []byte) error {
	header, err := mad.Decode[cc.LogHeader](data)
	switch {
	case err != nil:
		return err
	case header.LogType == cc.LogOfSwitch:
		log, err := mad.Decode[cc.SwitchEvents](data)
		if err != nil {
			return err
		}
		r.SwitchLog, r.SwitchEvents = new(cc.SwitchLog), used(log.Events[:])
		return mad.Unmarshal(data, r.SwitchLog)
	case header.LogType == cc.LogOfAdapter:
		log, err := mad.Decode[cc.AdapterEvents](data)
		if err != nil {
			return err
		}
		r.AdapterLog, r.AdapterEvents = new(cc.AdapterLog), used(log.Events[:])
		return mad.Unmarshal(data, r.AdapterLog)
	}
	return fault.New(fault.BadReply, "the congestion log is of type %d, neither a switch's nor an adapter's", header.LogType).
		Advise("congestion control may be turned off on this node")
}

// used drops the slots of a log that hold no event.
func used[T comparable](events []T) []T {
	var unused T
	return slices.DeleteFunc(events, func(event T) bool { return event == unused })
}

// lastPort returns the highest port of a switch, and checks that the agent's port exists.
func (a agent) lastPort(ctx context.Context) (mad.PortNum, error) {
	node, err := umad.Get[mad.NodeInfo](ctx, a.client, a.to, 0)
	switch {
	case err != nil:
		return 0, err
	case node.NodeType != mad.NodeSwitch:
		return 0, fault.New(fault.BadInput, "%s is not a switch", a.to).Advise("an adapter has CACongestionSetting")
	case a.port > node.NumPorts:
		return 0, fault.New(fault.BadInput, "%s has no port %d", a.to, a.port).Advise("its last port is %d", node.NumPorts)
	}
	return node.NumPorts, nil
}

func (a agent) portSettings(ctx context.Context, r *Result) error {
	last, err := a.lastPort(ctx)
	if err != nil {
		return err
	}
	r.onePort = a.port != 0
	if r.onePort {
		last = a.port
	}
	for n := int(a.port) / cc.PortsPerBlock; n <= int(last)/cc.PortsPerBlock; n++ {
		block, err := get[cc.PortBlock](ctx, a, n)
		if err != nil {
			if r.Err == nil {
				r.Err = err
			}
			continue
		}
		for i, setting := range block.Ports {
			if port := mad.PortNum(n*cc.PortsPerBlock + i); a.port <= port && port <= last {
				r.Ports = append(r.Ports, Port{port, setting})
			}
		}
	}
	if len(r.Ports) == 0 {
		return r.Err
	}
	return nil
}

func (a agent) adapterSetting(ctx context.Context, r *Result) error {
	block, err := get[cc.AdapterBlock](ctx, a, 0)
	if err != nil {
		return err
	}
	r.AdapterSetting = &block.AdapterSetting
	for sl, setting := range block.Levels {
		r.Levels = append(r.Levels, Level{mad.SL(sl), setting})
	}
	return nil
}

// table stops at the first block that fails, since a table may claim a thousand of them.
func (a agent) table(ctx context.Context, r *Result) error {
	block, err := get[cc.TableBlock](ctx, a, 0)
	if err != nil {
		return err
	}
	r.Table = &block.TableHeader
	for i := 0; r.Table.Limit > 0 && i <= int(r.Table.Limit); i++ {
		if i > 0 && i%cc.EntriesPerBlock == 0 {
			block, r.Err = get[cc.TableBlock](ctx, a, i/cc.EntriesPerBlock)
			if r.Err != nil {
				break
			}
		}
		r.Entries = append(r.Entries, Entry{i, block.Delays[i%cc.EntriesPerBlock]})
	}
	return nil
}
