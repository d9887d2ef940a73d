package vendstat

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// CounterGroups has a mask for each of a port's groups.
type CounterGroups struct {
	// Port is the number of the port.
	Port mad.PortNum
	// Masks has a mask for each group, which says what the group can count.
	Masks []uint32
}

// ReadCounterGroups asks what a port's groups can count.
func ReadCounterGroups(ctx context.Context, client *umad.Client, to umad.Address, port mad.PortNum) (*CounterGroups, error) {
	info, err := call[mlnx.CounterGroupInfo](ctx, client, umad.NewRequest(to, mlnx.CounterGroupInfo{}, uint32(port)))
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
	// Port is the number of the port.
	Port mad.PortNum
	mlnx.CounterGroupConfig
}

// ParseSelection reads two decimal numbers, such as "2,8".
func ParseSelection(text string) (Selection, error) {
	first, second, _ := strings.Cut(text, ",")
	group0, err0 := strconv.ParseUint(strings.TrimSpace(first), 10, 8)
	group1, err1 := strconv.ParseUint(strings.TrimSpace(second), 10, 8)
	if err0 != nil || err1 != nil {
		return Selection{}, fault.New(fault.Usage, "%q is not two numbers up to 255", text).Advise("write it like 2,8")
	}
	return Selection{CounterGroupConfig: mlnx.CounterGroupConfig{Group0: uint8(group0), Group1: uint8(group1)}}, nil
}

// Apply makes the port count what s chooses.
func (s Selection) Apply(ctx context.Context, client *umad.Client, to umad.Address) error {
	_, err := do(ctx, client, umad.NewSet(to, s.CounterGroupConfig, uint32(s.Port)))
	return err
}
