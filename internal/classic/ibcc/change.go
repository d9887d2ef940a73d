package ibcc

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math"
	"reflect"
	"strings"

	"ibkit/internal/attr/cc"
	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Change is the new values of a congestion control attribute.
//
// Its operands have been checked.
type Change struct {
	Result
	// DryRun is true if nothing was changed, because of --dry-run.
	DryRun bool

	value mad.Attribute // nil for a port, whose block has to be read first
	block uint16
}

// Parse checks the operands of a Set, without sending anything. The operation must be one of [Settable].
func (op Operation) Parse(operands []string) (*Change, error) {
	required, _, repeats := strings.Cut(op.Operands, "[")
	if want := len(strings.Fields(required)); len(operands) < want || len(operands) > want && !repeats {
		return nil, fault.New(fault.BadInput, "%s takes %d values after the address, not %d", op.Name, want, len(operands)).
			Advise("give %s", op.Operands)
	}
	c := &Change{Result: Result{Operation: op.Name}}
	if err := op.parse(c, operands); err != nil {
		return nil, err
	}
	return c, nil
}

// Apply sends the change, unless it is a dry run.
func (c *Change) Apply(ctx context.Context, client *umad.Client, to umad.Address) (err error) {
	c.LID = to.LID
	a := agent{client: client, to: to, operation: c.Operation}
	var request umad.Request
	if c.value != nil {
		request = umad.NewSet(to, c.value, uint32(c.block))
	} else if request, err = a.portRequest(ctx, c.Ports[0]); err != nil {
		return err
	}
	if !c.DryRun {
		_, err = a.do(ctx, request)
	}
	return err
}

// portRequest returns a Set of the port's block in which all else is as it has just been read.
func (a agent) portRequest(ctx context.Context, p Port) (umad.Request, error) {
	a.port = p.Port
	if _, err := a.lastPort(ctx); err != nil {
		return umad.Request{}, err
	}
	request := umad.NewSet(a.to, cc.PortBlock{}, uint32(p.Port/cc.PortsPerBlock))
	reply, err := a.do(ctx, umad.NewRequest(a.to, cc.PortBlock{}, request.Modifier))
	if err != nil {
		return umad.Request{}, err
	}
	block, err := mad.Decode[cc.PortBlock](reply.Data)
	if err != nil {
		return umad.Request{}, err
	}
	block.Ports[p.Port%cc.PortsPerBlock] = p.PortSetting
	copy(request.Data, reply.Data)
	mad.Patch(request.Data, &block)
	return request, nil
}

func (c *Change) keyInfo(operands []string) error {
	c.KeyInfo = new(cc.KeyInfo)
	c.value = c.KeyInfo
	return fill(c.KeyInfo, operands)
}

func (c *Change) switchSetting(operands []string) error {
	c.SwitchSetting = new(cc.SwitchSetting)
	c.value = c.SwitchSetting
	return fill(c.SwitchSetting, operands)
}

func (c *Change) portSetting(operands []string) error {
	port, err := cnum.Parse[mad.PortNum]("port", operands[0])
	if err != nil {
		return err
	}
	c.Ports = []Port{{Port: port}}
	return fill(&c.Ports[0].PortSetting, operands[1:])
}

func (c *Change) adapterSetting(operands []string) error {
	var block cc.AdapterBlock
	var setting cc.LevelSetting
	if err := fill(&block.AdapterSetting, operands[:2]); err != nil {
		return err
	}
	if err := fill(&setting, operands[2:]); err != nil {
		return err
	}
	for sl := range block.Levels {
		if block.ControlMap>>sl&1 != 0 {
			block.Levels[sl] = setting
			c.Levels = append(c.Levels, Level{mad.SL(sl), setting})
		}
	}
	c.value, c.AdapterSetting = &block, &block.AdapterSetting
	return nil
}

func (c *Change) table(operands []string) (err error) {
	var block cc.TableBlock
	c.value, c.Table = &block, &block.TableHeader
	if err := fill(c.Table, operands[:1]); err != nil {
		return err
	}
	c.block, err = cnum.Between[uint16]("block", operands[1], 0, math.MaxUint16/cc.EntriesPerBlock)
	if err != nil {
		return err
	}
	first, delays := int(c.block)*cc.EntriesPerBlock, operands[2:]
	switch last := first + len(delays) - 1; {
	case len(delays) > cc.EntriesPerBlock:
		return fault.New(fault.BadInput, "a block holds %d delays, not %d", cc.EntriesPerBlock, len(delays)).
			Advise("set the blocks one at a time")
	case block.Limit != 0 && int(block.Limit) != last:
		return fault.New(fault.BadInput, "the limit is %d, but %d delays in block %d end at index %d",
			block.Limit, len(delays), c.block, last).
			Advise("the limit is the index of the last delay given")
	}
	for i, text := range delays {
		if block.Delays[i], err = parseDelay(text); err != nil {
			return err
		}
		c.Entries = append(c.Entries, Entry{first + i, block.Delays[i]})
	}
	return nil
}

// fill sets the fields of a layout, in the order declared, from an operand each.
func fill(layout any, operands []string) error {
	for i, f := range mad.Fields(layout) {
		if err := fillField(f, f.Value(layout), operands[i]); err != nil {
			return err
		}
	}
	return nil
}

func fillField(f mad.Field, v reflect.Value, text string) error {
	if mask, ok := v.Addr().Interface().(*cc.PortMask); ok {
		return parseMask(mask, f.Label, text)
	}
	if f.Name == "CreditStarvationReturnDelay" {
		delay, err := parseDelay(text)
		v.SetUint(uint64(binary.BigEndian.Uint16(mad.Encode(delay))))
		return err
	}
	n, err := cnum.Between[uint64](f.Label, text, 0, math.MaxUint64>>(64-f.Bits))
	switch {
	case err != nil && f.Has(mad.HintSecret): // the text may be the key with one slip in it
		return fault.New(fault.BadInput, "the new %s is not a 64-bit number", f.Label).Advise("write it in decimal, or in hex after 0x")
	case v.Kind() == reflect.Bool:
		v.SetBool(n != 0)
	default:
		v.SetUint(n)
	}
	return err
}

func parseDelay(text string) (delay cc.Delay, err error) {
	parts := strings.Split(text, ":")
	if len(parts) != 2 {
		return delay, fault.New(fault.BadInput, "%q is not a delay", text).Advise("write it as SHIFT:MULTIPLIER, such as 0:16")
	}
	err = fill(&delay, parts)
	return delay, err
}

func parseMask(m *cc.PortMask, what, text string) error {
	digits := strings.TrimPrefix(strings.ToLower(text), "0x")
	padding := 2*len(m) - len(digits)
	if digits != "" && padding >= 0 {
		if _, err := hex.Decode(m[:], []byte(strings.Repeat("0", padding)+digits)); err == nil {
			return nil
		}
	}
	return fault.New(fault.BadInput, "%s %q is not a mask of ports", what, text).
		Advise("write up to 64 hex digits; the lowest bit is port 0")
}
