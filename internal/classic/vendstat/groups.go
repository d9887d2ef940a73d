package vendstat

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// CounterGroupInfo says what each group of optional counters can count. The modifier is the port.
type CounterGroupInfo struct {
	Count uint8      `mad:"88,8"`
	Masks [55]uint32 `mad:"96,1760"` // as many as fit
}

// Kind implements mad.Attribute.
func (CounterGroupInfo) Kind() mad.Kind { return mad.Kind{Class: class, ID: 0x90} }

// CounterGroupConfig chooses what the groups count. The modifier is the port.
type CounterGroupConfig struct {
	Group0 uint8 `mad:"120,8"`
	Group1 uint8 `mad:"152,8"`
}

// Kind implements mad.Attribute.
func (CounterGroupConfig) Kind() mad.Kind { return mad.Kind{Class: class, ID: 0x91} }

// CounterGroups has a mask for each of a port's groups.
type CounterGroups struct {
	Port  mad.PortNum
	Masks []uint32
}

// ReadCounterGroups asks what a port's groups can count.
func ReadCounterGroups(ctx context.Context, client *umad.Client, to umad.Address, port mad.PortNum) (*CounterGroups, error) {
	info, err := call[CounterGroupInfo](ctx, client, umad.NewRequest(to, CounterGroupInfo{}, uint32(port)))
	if err != nil {
		return nil, err
	}
	if int(info.Count) > len(info.Masks) {
		return nil, fault.New(fault.BadReply, "%s claims %d counter groups, more than its answer can hold", to, info.Count)
	}
	return &CounterGroups{port, info.Masks[:info.Count]}, nil
}

func (g *CounterGroups) writeText(w io.Writer) {
	fmt.Fprintf(w, "counter_group_info:\n%d counter groups\n", len(g.Masks))
	for i, mask := range g.Masks {
		text := "0"
		if mask != 0 {
			text = fmt.Sprintf("%#x", mask)
		}
		fmt.Fprintf(w, "group%d mask %s\n", i, text)
	}
}

// Selection is a choice of counters for a port.
type Selection struct {
	Port mad.PortNum
	CounterGroupConfig
}

// ParseSelection reads two decimal numbers, such as "2,8".
func ParseSelection(text string) (Selection, error) {
	first, second, _ := strings.Cut(text, ",")
	group0, err0 := strconv.ParseUint(strings.TrimSpace(first), 10, 8)
	group1, err1 := strconv.ParseUint(strings.TrimSpace(second), 10, 8)
	if err0 != nil || err1 != nil {
		return Selection{}, fault.New(fault.Usage, "%q is not two numbers up to 255", text).Advise("write it like 2,8")
	}
	return Selection{CounterGroupConfig: CounterGroupConfig{uint8(group0), uint8(group1)}}, nil
}

// Apply makes the port count what s chooses.
func (s Selection) Apply(ctx context.Context, client *umad.Client, to umad.Address) error {
	_, err := do(ctx, client, umad.NewSet(to, s.CounterGroupConfig, uint32(s.Port)))
	return err
}
