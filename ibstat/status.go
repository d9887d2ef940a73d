package ibstat

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"ibkit/format"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Status is the ports of RDMA devices of any kind.
type Status struct {
	// Ports lists the ports. If a port that was asked for does not exist, all of its values are nil.
	Ports []PortStatus
	// Err is the failure for the first device that was asked for and could not be found or listed, or nil.
	Err error `json:"error"`
}

// PortStatus is one port. If the port does not exist, all of its values are nil.
type PortStatus struct {
	// Device is the name of the local device, such as "mlx5_0".
	Device string
	Port
	// GID is the first GID in the port's table, or nil if it was not read.
	GID *mad.GID

	files [len(statusLines)]string // in the kernel's own words, which vary with its version
}

var statusLines = [...]struct{ label, file, absent string }{
	{"default gid:\t", "gids/0", unread},
	{"base lid:\t", "lid", unread},
	{"sm lid:\t\t", "sm_lid", unread},
	{"state:\t\t", "state", unread},
	{"phys state:\t", "phys_state", unread},
	{"rate:\t\t", "rate", unread},
	{"link_layer:\t", "link_layer", "IB"},
}

// ReadStatus describes the ports that the queries choose, in their order; no query means all. It
// fails only if there is no port to describe.
func ReadStatus(ctx context.Context, host umad.Host, queries ...Query) (Status, error) {
	if len(queries) == 0 {
		queries = []Query{{}}
	}
	var status Status
	for _, q := range queries {
		devices, err := umad.Devices(host, q.Device)
		if status.Err == nil {
			status.Err = err
		}
		slices.SortFunc(devices, byName)
		for _, d := range devices {
			if err := ctx.Err(); err != nil {
				return Status{}, err
			}
			status.add(d, q.Port)
		}
	}
	if len(status.Ports) == 0 {
		if status.Err != nil {
			return Status{}, status.Err
		}
		return Status{}, sysfs.NoDevices()
	}
	return status, nil
}

func (s *Status) add(d sysfs.Device, number *int) {
	if number == nil {
		ports, err := d.Ports()
		if s.Err == nil {
			s.Err = err
		}
		for _, p := range ports {
			s.Ports = append(s.Ports, readStatus(p))
		}
	} else if p, err := d.Port(*number); err == nil {
		s.Ports = append(s.Ports, readStatus(p))
	} else {
		s.Ports = append(s.Ports, PortStatus{Device: d.Name, Port: Port{Number: *number, Err: err, layerAssumed: true}})
	}
}

func readStatus(p sysfs.Port) PortStatus {
	status := PortStatus{Device: p.Device.Name}
	status.Port, status.GID = readPort(p)
	for i, line := range statusLines {
		text, _ := p.Text(line.file) // readPort has noted a failure
		status.files[i] = strings.Join(strings.Fields(text), " ")
	}
	return status
}

// Problems lists the Err of every port that has one.
func (s Status) Problems() []error {
	var problems []error
	for _, p := range s.Ports {
		problems = append(problems, p.Err)
	}
	return withoutNil(problems)
}

// WriteText prints the ports as ibstatus does.
func (s Status) WriteText(w io.Writer) {
	for _, p := range s.Ports {
		fmt.Fprintf(w, "Infiniband device '%s' port %d status:\n", format.Printable(p.Device), p.Number)
		for i, line := range statusLines {
			absent := unread
			if p.layerAssumed {
				absent = line.absent
			}
			fmt.Fprintf(w, "\t%s %s\n", line.label, format.Printable(cmp.Or(p.files[i], absent)))
		}
		fmt.Fprintln(w)
	}
}

// Table has a row for each port.
func (s Status) Table() format.Table {
	table := portTable()
	for _, p := range s.Ports {
		table.Add(p.row(p.Device)...)
	}
	return table
}
