package local

import (
	"errors"
	"io/fs"

	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad/sysfs"
)

// NoVerbsDevice is the kind of an adapter that no program can open.
var NoVerbsDevice = report.Kind{Name: "no_verbs_device", Rank: report.RankHosts + 15}

// verbsAccess says whether a program can open an adapter.
type verbsAccess struct {
	status verbsStatus
	node   string // such as uverbs0
}

type verbsStatus uint8

const (
	verbsUnknown verbsStatus = iota
	verbsPresent
	verbsNoModule
	verbsNoDevice
	verbsNoNode // the kernel has the device, and /dev does not: a container was not given it
)

func (v verbsAccess) missing() bool { return v.status > verbsPresent }

// findVerbs also counts the virtual functions of a container that was given those, and sees the host's sysfs.
func findVerbs(tree sysfs.Tree, dev fs.FS, ports []*Port) {
	counted, others := lists.Split(ports, (*Port).isCounted)
	for _, p := range counted {
		if p.Role != Plane { // which never has one
			p.adapter.verbs = readVerbs(tree, dev, p.Device)
		}
	}
	if !lists.All(counted, func(p *Port) bool { return p.adapter.verbs.status == verbsNoNode }) {
		return
	}
	for _, p := range others {
		if p.Role == VirtualFunction {
			p.adapter.verbs = readVerbs(tree, dev, p.Device)
			p.counted = p.adapter.verbs.status == verbsPresent
		}
	}
}

// readVerbs does not look for the node if dev is nil.
func readVerbs(tree sysfs.Tree, dev fs.FS, device string) verbsAccess {
	node, err := tree.VerbsDevice(device)
	switch {
	case errors.Is(err, fault.NoModule) && tree.Dir("module").Has("ib_core"): // and so this is not a partial copy of sysfs
		return verbsAccess{status: verbsNoModule}
	case errors.Is(err, fault.Unsupported):
		return verbsAccess{status: verbsNoDevice}
	case err != nil:
		return verbsAccess{}
	case dev == nil:
		return verbsAccess{verbsPresent, node}
	}
	if _, err := fs.Stat(dev, "infiniband/"+node); errors.Is(err, fs.ErrNotExist) {
		return verbsAccess{verbsNoNode, node}
	}
	return verbsAccess{verbsPresent, node}
}

func verbsDevice(p *Port) []report.Finding {
	f := report.Finding{Kind: NoVerbsDevice, Severity: report.Error, Summary: "it has no verbs device, so no job can open it"}
	switch v := p.adapter.verbs; v.status {
	case verbsNoModule:
		f.Advice = "as root, run 'modprobe ib_uverbs'"
	case verbsNoDevice:
		f.Advice = "look for the driver's messages with dmesg; then reload the driver, or reboot"
	case verbsNoNode:
		f.Summary = "/dev/infiniband/" + v.node + " is missing, so no job here can open it"
		f.Advice = "in a container, pass that device to it; on a host, run 'udevadm trigger' as root"
	default:
		return nil
	}
	return []report.Finding{f}
}
