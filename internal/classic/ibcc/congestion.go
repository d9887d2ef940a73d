// Package ibcc reads and changes a node's congestion control, for ibccquery and ibccconfig.
package ibcc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ibkit/internal/attr/cc"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Operation is an attribute that can be read, and perhaps set.
type Operation struct {
	Name, Alias string
	Summary     string
	TakesPort   bool   // a query may name a port
	Operands    string // of a Set, if there is one

	read  func(agent, context.Context, *Result) error
	parse func(c *Change, operands []string) error
}

// Operations lists what can be read.
func Operations() []Operation {
	return []Operation{
		{Name: "ClassPortInfo", Alias: "CP", Summary: "What the agent can do, and where it sends traps.", read: agent.classPortInfo},
		{Name: "CongestionInfo", Alias: "CI", Summary: "The node's capabilities and the size of its table.", read: agent.info},
		{
			Name: "CongestionKeyInfo", Alias: "CK", Summary: "The CC_Key and its protection.", read: agent.keyInfo,
			Operands: "KEY PROTECT LEASE_PERIOD VIOLATIONS", parse: (*Change).keyInfo,
		},
		{Name: "CongestionLog", Alias: "CL", Summary: "The latest congestion events.", read: agent.log},
		{
			Name: "SwitchCongestionSetting", Alias: "SS", Summary: "When a switch marks packets.", read: agent.switchSetting,
			Operands: "CONTROL_MAP VICTIM_MASK CREDIT_MASK THRESHOLD PACKET_SIZE CS_THRESHOLD CS_RETURN_DELAY MARKING_RATE",
			parse:    (*Change).switchSetting,
		},
		{
			Name: "SwitchPortCongestionSetting", Alias: "SP", Summary: "When single ports of a switch mark packets.",
			read: agent.portSettings, TakesPort: true,
			Operands: "PORT VALID CONTROL_TYPE THRESHOLD PACKET_SIZE MARKING_RATE", parse: (*Change).portSetting,
		},
		{
			Name: "CACongestionSetting", Alias: "CS", Summary: "How an adapter reacts to marks, by service level.",
			read:     agent.adapterSetting,
			Operands: "PORT_CONTROL CONTROL_MAP TIMER INCREASE TRIGGER_THRESHOLD MIN", parse: (*Change).adapterSetting,
		},
		{
			Name: "CongestionControlTable", Alias: "CT", Summary: "An adapter's table of delays between packets.", read: agent.table,
			Operands: "LIMIT BLOCK [DELAY...]", parse: (*Change).table,
		},
		{Name: "Timestamp", Alias: "TI", Summary: "The clock that the log goes by.", read: agent.clock},
	}
}

// Settable lists what can be set.
func Settable() []Operation {
	return slices.DeleteFunc(Operations(), func(op Operation) bool { return op.parse == nil })
}

// Find returns the one of the operations that has the name or alias, in any case.
func Find(operations []Operation, name string) (Operation, error) {
	var known []string
	for _, op := range operations {
		if strings.EqualFold(name, op.Name) || strings.EqualFold(name, op.Alias) {
			return op, nil
		}
		known = append(known, fmt.Sprintf("%s (%s)", op.Name, op.Alias))
	}
	return Operation{}, fault.New(fault.BadInput, "there is no operation %q", name).Advise("use one of %s", strings.Join(known, ", "))
}

// Result is the attribute of one operation. The keys of other operations, and empty lists, are left out.
type Result struct {
	// LID is the LID of the node.
	LID mad.LID
	// Operation is the name of the operation.
	Operation string

	// ClassPortInfo is what the congestion control agent supports (operation CP).
	ClassPortInfo *mad.ClassPortInfo `json:",omitempty"`
	// Info is what kinds of congestion control the node has (operation CI).
	Info *cc.Info `json:",omitempty"`
	// KeyInfo is the CC_Key and its protection (operation CK).
	KeyInfo *cc.KeyInfo `json:",omitempty"`
	// SwitchLog is the header of a switch's congestion log (operation CL).
	SwitchLog *cc.SwitchLog `json:",omitempty"`
	// SwitchEvents lists the events in a switch's congestion log (operation CL).
	SwitchEvents []cc.SwitchEvent `json:",omitempty"`
	// AdapterLog is the header of an adapter's congestion log (operation CL).
	AdapterLog *cc.AdapterLog `json:",omitempty"`
	// AdapterEvents lists the events in an adapter's congestion log (operation CL).
	AdapterEvents []cc.AdapterEvent `json:",omitempty"`
	// SwitchSetting is the congestion settings of a switch (operation SS).
	SwitchSetting *cc.SwitchSetting `json:",omitempty"`
	// Ports has the congestion settings of each port of a switch (operation SP).
	Ports []Port `json:",omitempty"`
	// AdapterSetting is the congestion settings of an adapter (operation CS).
	AdapterSetting *cc.AdapterSetting `json:",omitempty"`
	// Levels has the settings of each service level of an adapter (operation CS).
	Levels []Level `json:",omitempty"`
	// Table is the header of the congestion control table (operation CT).
	Table *cc.TableHeader `json:",omitempty"`
	// Entries lists the delays in the congestion control table (operation CT).
	Entries []Entry `json:",omitempty"`
	// Clock is the time stamp of the node (operation TI).
	Clock *cc.Clock `json:",omitempty"`

	// Err says why Ports or Entries is not complete, and is nil otherwise.
	Err error `json:"error"`

	onePort bool // a port was named, so the text does not name it again
}

// Port is the setting of a switch port.
type Port struct {
	// Port is the number of the port.
	Port mad.PortNum
	cc.PortSetting
}

// Level is the setting of a service level.
type Level struct {
	// SL is the service level.
	SL mad.SL
	cc.LevelSetting
}

// Entry is a delay and its place in the table.
type Entry struct {
	// Index is the position of the delay in the table.
	Index int
	cc.Delay
}

// Read carries out a query. A port of 0 means all of them.
func (op Operation) Read(ctx context.Context, client *umad.Client, to umad.Address, port mad.PortNum) (Result, error) {
	result := Result{LID: to.LID, Operation: op.Name}
	err := op.read(agent{client, to, op.Name, port}, ctx, &result)
	return result, err
}

// agent is the congestion control agent of one node, as one operation sees it.
type agent struct {
	client    *umad.Client
	to        umad.Address
	operation string
	port      mad.PortNum
}

// do sends a request, and says what its failure is likely to mean.
func (a agent) do(ctx context.Context, r umad.Request) (umad.Reply, error) {
	r.Name = a.operation
	reply, err := a.client.Do(ctx, r)
	advice := "check the address; a node also ignores a missing or wrong CC_Key (-c, --keys), and may have no congestion control"
	if r.Method == mad.MethodSet {
		advice = "the change may still have been made; check with ibccquery; " + advice
	}
	if fault.KindOf(err) == fault.Timeout {
		err = fault.New(fault.Timeout, "%w", err).Advise("%s", advice)
	}
	return reply, err
}
