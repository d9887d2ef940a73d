// Package resources says who is using RDMA on a host.
package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Kind is a kind of resource, by the name that iproute2 has for it.
type Kind string

// The kinds.
const (
	QP   Kind = "qp"
	CMID Kind = "cm_id"
	CQ   Kind = "cq"
	MR   Kind = "mr"
	PD   Kind = "pd"
)

// ParseKind reads the name of a kind.
func ParseKind(text string) (Kind, error) {
	kind := Kind(strings.ToLower(text))
	if !slices.Contains([]Kind{QP, CMID, CQ, MR, PD}, kind) {
		return "", fault.New(fault.Usage, "%q is not a kind of resource", text).Advise("the kinds are qp, cm_id, cq, mr and pd")
	}
	return kind, nil
}

// Query chooses resources. The zero value chooses all.
type Query struct {
	Device string
	PID    uint32
	Kinds  []Kind
}

// Result is the resources that were asked for, by owner.
type Result struct {
	// Owners lists the processes in order of PID, and then the kernel's modules.
	Owners []Owner
	// Err says what could not be listed, and is nil otherwise.
	Err error `json:"error"`
}

// Owner is a process or a kernel module. With neither PID nor name, it stands for all the processes
// that the kernel does not name.
type Owner struct {
	// PID is the ID of the process. It is nil for the kernel, and for processes that the kernel does not name.
	PID *uint32
	// Name is the name of the process or kernel module, or nil if it is not known.
	Name *string
	// Kernel is true if the owner is a kernel module.
	Kernel bool
	// Devices has the owner's resources on each device. The lists of the kinds that were not asked for are empty.
	Devices []Holding
}

// Holding is what an Owner has on one device.
type Holding struct {
	// Device is the name of the local device, such as "mlx5_0".
	Device string
	verbs.Objects
}

// Read lists the resources that q chooses. It fails only if no device could be asked.
func Read(ctx context.Context, host umad.Host, q Query) (Result, error) {
	devices, err := umad.Devices(host, q.Device)
	if err != nil {
		return Result{}, err
	}
	if len(devices) == 0 {
		return Result{}, sysfs.NoDevices()
	}
	held := map[verbs.Owner][]Holding{}
	var failures []error
	answered := false
	for _, d := range devices {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		holdings, err := umad.Verbs(host).Resources(d.Name)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", d.Name, err))
		}
		answered = answered || err == nil || len(holdings) > 0
		for _, h := range holdings {
			if objects, some := q.choose(h.Objects); some && (q.PID == 0 || q.PID == h.Owner.PID) {
				held[h.Owner] = append(held[h.Owner], Holding{d.Name, objects})
			}
		}
	}
	if !answered {
		return Result{}, failures[0]
	}
	return Result{Owners: sortOwners(held), Err: errors.Join(failures...)}, nil
}

// choose keeps the kinds that were asked for, and reports whether anything is left.
func (q Query) choose(all verbs.Objects) (verbs.Objects, bool) {
	o := verbs.Objects{
		QPs: keep(q, QP, all.QPs), CMIDs: keep(q, CMID, all.CMIDs),
		CQs: keep(q, CQ, all.CQs), MRs: keep(q, MR, all.MRs), PDs: keep(q, PD, all.PDs),
	}
	return o, len(o.QPs)+len(o.CMIDs)+len(o.CQs)+len(o.MRs)+len(o.PDs) > 0
}

func (q Query) wants(kind Kind) bool { return len(q.Kinds) == 0 || slices.Contains(q.Kinds, kind) }

func keep[T any](q Query, kind Kind, list []T) []T {
	if !q.wants(kind) {
		return nil
	}
	return list
}

func sortOwners(held map[verbs.Owner][]Holding) []Owner {
	group := func(o verbs.Owner) int { return slices.Index([]bool{o.PID != 0, !o.Kernel, true}, true) }
	keys := slices.SortedFunc(maps.Keys(held), func(a, b verbs.Owner) int {
		return cmp.Or(cmp.Compare(group(a), group(b)), cmp.Compare(a.PID, b.PID), strings.Compare(a.Name, b.Name))
	})
	owners := make([]Owner, len(keys))
	for i, key := range keys {
		owners[i] = Owner{Kernel: key.Kernel, Devices: held[key]}
		if key.PID != 0 {
			owners[i].PID = &key.PID
		}
		if key.Name != "" {
			owners[i].Name = &key.Name
		}
	}
	return owners
}
