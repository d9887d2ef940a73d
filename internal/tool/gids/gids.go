// Package gids lists the GID tables of the local ports and says which index to use.
package gids

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strconv"

	"ibkit/format"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Query chooses ports and entries.
type Query struct {
	Device        string // "" means all
	Port          *int   // nil means all
	PreferredOnly bool
}

// Result is the GID tables of the local ports.
type Result struct {
	// Ports has one entry for each port.
	Ports []Port
}

// Port is one port's table.
type Port struct {
	// Device is the name of the local device, such as "mlx5_0".
	Device string
	// Number is the number of the port.
	Number int `json:"port"`
	// State is the state of the port, such as "Down", "Init", "Armed" or "Active", or nil if it was not read.
	State *mad.PortState
	// GIDs lists the entries of the GID table that are in use.
	GIDs []Entry
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`
}

// Entry is a slot that is in use.
type Entry struct {
	sysfs.GIDEntry
	// IPAddress is the IP address in the GID, as on RoCE, or nil if the GID is not one.
	IPAddress *string `json:"ip_address"`
	// Preferred is true for the best entry of its port and network interface.
	Preferred bool
}

// Read lists the tables that q chooses.
func Read(ctx context.Context, host umad.Host, q Query) (Result, error) {
	devices, err := umad.Devices(host, q.Device)
	if err != nil {
		return Result{}, err
	}
	if len(devices) == 0 {
		return Result{}, sysfs.NoDevices()
	}
	var result Result
	for _, d := range devices {
		ports, err := d.Ports()
		if q.Port != nil {
			port, err := d.Port(*q.Port)
			if err != nil {
				return Result{}, err
			}
			ports = []sysfs.Port{port}
		} else if err != nil {
			result.Ports = append(result.Ports, Port{Device: d.Name, Err: err})
		}
		for _, p := range ports {
			if err := ctx.Err(); err != nil {
				return Result{}, err
			}
			result.Ports = append(result.Ports, readPort(p, q.PreferredOnly))
		}
	}
	return result, nil
}

func readPort(p sysfs.Port, preferredOnly bool) Port {
	var gaps sysfs.Gaps
	port := Port{Device: p.Device.Name, Number: p.Number, State: sysfs.Try(&gaps, p.State)}
	slots, err := p.GIDs()
	gaps.Note(err)
	port.Err = gaps.Err(p.String())
	best := map[string]sysfs.GIDEntry{}
	for _, slot := range slots {
		if rival, ok := best[netdev(slot)]; !ok || slot.Rank() < rival.Rank() {
			best[netdev(slot)] = slot
		}
	}
	for _, slot := range slots {
		entry := Entry{GIDEntry: slot, Preferred: best[netdev(slot)].Index == slot.Index}
		if slot.Type == sysfs.GIDRoCEv1 || slot.Type == sysfs.GIDRoCEv2 {
			entry.IPAddress = new(address(slot).String())
		}
		if entry.Preferred || !preferredOnly {
			port.GIDs = append(port.GIDs, entry)
		}
	}
	return port
}

func netdev(slot sysfs.GIDEntry) string { return format.Cell(slot.Netdev) }

func address(slot sysfs.GIDEntry) netip.Addr { return netip.AddrFrom16(slot.GID).Unmap() }

// Err joins the errors of the ports.
func (r Result) Err() error {
	var errs []error
	for _, p := range r.Ports {
		errs = append(errs, p.Err)
	}
	return errors.Join(errs...)
}

// Table has a row for each entry, and one for a port that has none.
func (r Result) Table() format.Table {
	table := format.Table{Header: []string{"DEVICE", "PORT", "STATE", "INDEX", "TYPE", "GID", "IP ADDRESS", "NETDEV", "PREFERRED"}}
	for _, p := range r.Ports {
		port := []string{p.Device, strconv.Itoa(p.Number), format.Cell(p.State)}
		if len(p.GIDs) == 0 {
			table.Add(append(port, slices.Repeat([]string{format.Unread}, len(table.Header)-len(port))...)...)
		}
		for _, e := range p.GIDs {
			preferred := "no"
			if e.Preferred {
				preferred = "yes"
			}
			table.Add(slices.Concat(port, []string{
				strconv.Itoa(e.Index), string(e.Type), e.GID.String(), format.Cell(e.IPAddress), format.Cell(e.Netdev), preferred,
			})...)
		}
	}
	return table
}
