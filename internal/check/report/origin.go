package report

import (
	"fmt"
	"strings"
	"time"

	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// Origin says when and from where a fabric was seen. What is not known is nil.
type Origin struct {
	// Time is when the fabric was read, or nil if the file does not say.
	Time *time.Time
	// LocalDevice is the adapter through which the fabric was read, such as "mlx5_0", or nil if the file does not say.
	LocalDevice *string
	// LocalPort is the port through which the fabric was read, or nil if the file does not say.
	LocalPort *Port
	// MasterSM is the port of the master subnet manager, or nil unless there is exactly one.
	MasterSM *Port `json:"master_sm"`
	// OtherSubnets lists the active ports of the same host that lead to subnets which were not checked.
	OtherSubnets []LocalPort

	LocalLabel  string `json:"-"`
	MasterLabel string `json:"-"`
}

// LocalPort is a port of the host from which a fabric was seen.
type LocalPort struct {
	// Device is the name of the local device, such as "mlx5_0".
	Device string
	// Port is the number of the port.
	Port mad.PortNum
}

func (p LocalPort) String() string { return fmt.Sprintf("%s[%d]", p.Device, p.Port) }

func (p Printer) origin(o Origin) {
	var parts []string
	if o.Time != nil {
		parts = append(parts, "at "+o.Time.UTC().Format(time.DateTime)+" UTC")
	}
	switch {
	case o.LocalPort == nil:
	case o.LocalDevice == nil || strings.Contains(o.LocalLabel, *o.LocalDevice):
		parts = append(parts, "from "+o.LocalLabel)
	default:
		parts = append(parts, fmt.Sprintf("from %s (%s)", o.LocalLabel, *o.LocalDevice))
	}
	text := strings.Join(parts, " ")
	if o.MasterSM != nil {
		text += "; the master SM is on " + o.MasterLabel
	}
	if text != "" {
		p.Aside("seen", text)
	}
	if len(o.OtherSubnets) > 0 {
		first, ports := o.OtherSubnets[0], words.Series(lists.Map(o.OtherSubnets, LocalPort.String))
		advice := fmt.Sprintf("use --all-fabrics, or choose one like this: -C %s -P %d", first.Device, first.Port)
		p.Aside("others", "not checked: this host's other subnets, on "+ports+"; "+advice)
	}
}
