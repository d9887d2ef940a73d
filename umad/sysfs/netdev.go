package sysfs

import (
	"path"
	"strings"
)

// Netdev is a network interface, such as the one that a RoCE GID belongs to.
type Netdev struct {
	Dir
	Name string
}

// Netdev returns the interface of that name, whether or not it exists.
func (d Dir) Netdev(name string) Netdev {
	return Netdev{Dir{d.fsys, path.Join("class/net", name)}, name}
}

// MTU reads mtu, in bytes.
func (n Netdev) MTU() (int, error) {
	mtu, err := number[uint32](n.Dir, "mtu")
	return int(mtu), err
}

// CarrierLosses reads how often the interface has lost its link.
func (n Netdev) CarrierLosses() (uint64, error) { return number[uint64](n.Dir, "carrier_down_count") }

// Down reports whether the interface is known to have no link.
func (n Netdev) Down() bool {
	state, _ := n.Text("operstate")
	return state == "down" || state == "lowerlayerdown"
}

// BondMembers lists the interfaces of a bond, or of the bond that a VLAN lies on. Any other interface has none.
func (n Netdev) BondMembers() (members []Netdev) {
	names, err := n.Text("bonding/slaves")
	if err != nil {
		files, _ := n.List(".")
		for _, file := range files {
			if lower, ok := strings.CutPrefix(file, "lower_"); ok {
				names, _ = n.Netdev(lower).Text("bonding/slaves")
			}
		}
	}
	for name := range strings.FieldsSeq(names) {
		members = append(members, n.Netdev(name))
	}
	return members
}
