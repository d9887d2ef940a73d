// Package physical reads the physical layer of NVIDIA's switches and adapters: the signal of each link, the modules
// at its ends, and the hardware of each device. It sends only Gets of package register, but for [Blink].
//
// In the results, whatever was not read, or is not measured, is nil.
package physical

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/survey"
)

// Options says what to read.
type Options struct {
	fabric.Options
	// Ports are the ports whose signal and module are read. Those without a cable socket are passed over.
	Ports []*fabric.Port
	// Nodes are the nodes whose hardware is read.
	Nodes []*fabric.Node
	// Details also reads each port's [Details], which takes about six more requests.
	Details bool
	// Flags also reads each module's latched flags. The module clears them, so another monitor may miss them.
	Flags bool
}

// Routine returns the options of a sweep for faults: every port that has a link, and the hardware of every switch.
func Routine(f *fabric.Fabric, options fabric.Options) Options {
	return Options{Options: options, Ports: f.CabledPorts(), Nodes: f.Switches()}
}

// Everything returns the options that read all there is, but for latched flags.
func Everything(f *fabric.Fabric, options fabric.Options) Options {
	return Options{Options: options, Ports: slices.Collect(f.Ports()), Nodes: f.Nodes, Details: true}
}

// Reading is the physical layer at one time. Its methods work on a nil Reading.
type Reading struct {
	// Ports has each port of which something was read.
	Ports map[*fabric.Port]*Port
	// Nodes has each node that has registers and was asked. Those that were asked only for a port have only Firmware.
	Nodes map[*fabric.Node]*Node
	// Unread lists the ports with a link whose signal or module should have been read, and was not. Gaps says why.
	Unread []*fabric.Port
	Gaps   []fabric.Gap
	// Skipped says which nodes lack all or some of the registers. That is not a fault.
	Skipped []Skip
}

// Port returns what was read of p, or nil.
func (r *Reading) Port(p *fabric.Port) *Port {
	if r == nil {
		return nil
	}
	return r.Ports[p]
}

// Module returns the module in the cage of p, or nil if none was seen.
func (r *Reading) Module(p *fabric.Port) *Module {
	if port := r.Port(p); port != nil {
		return port.Module
	}
	return nil
}

// Node returns what was read of n, or nil.
func (r *Reading) Node(n *fabric.Node) *Node {
	if r == nil {
		return nil
	}
	return r.Nodes[n]
}

// Skip is the nodes of one model whose ports were not read, for one reason.
type Skip struct {
	Model  survey.Model
	Reason Reason
	Nodes  []*fabric.Node
}

// Reason is why nodes were skipped. It follows the word "because".
type Reason string

// The reasons.
const (
	OtherVendor Reason = "only NVIDIA's devices have these registers"
	NoRegisters Reason = "the firmware lacks these registers"
	NoModules   Reason = "the firmware does not describe modules"
	NoLight     Reason = "the firmware does not report the light of each port"
	NoSensors   Reason = "the firmware does not report the temperature or the fans"
	NoAnswer    Reason = "this model does not answer requests for its registers"
	NotCaptured Reason = "the file holds no registers"
	NoAddress   Reason = "registers are read by LID, and there is none to use"
	Partitioned Reason = "partitions prevent the answers from reaching this port"
)

// SkipReasons says why each node in Skipped was not read.
func (r *Reading) SkipReasons() map[*fabric.Node]Reason {
	reasons := map[*fabric.Node]Reason{}
	for _, skip := range r.Skipped {
		for _, n := range skip.Nodes {
			reasons[n] = skip.Reason
		}
	}
	return reasons
}
