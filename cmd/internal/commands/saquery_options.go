package commands

import (
	"fmt"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/saforms"
	"ibkit/umad/mad"
)

// questions are the options that say what to ask, and of whom.
func (a *saqueryArgs) questions() []app.Option {
	letter := func(short byte, set func(string) error, help string) app.Option {
		return app.Option{Name: string(rune(short)), Short: short, Set: set, Help: help}
	}
	lookup := func(k saforms.Lookup) func(string) error {
		return func(string) error {
			a.Form, a.Lookup = saforms.Nodes, k
			return nil
		}
	}
	return []app.Option{
		letter('p', app.Assign(&a.Type, "PR"), "list paths, like PathRecord"),
		letter('x', app.Assign(&a.Type, "LR"), "list links, like LinkRecord"),
		letter('S', app.Assign(&a.Type, "SR"), "list services, like ServiceRecord"),
		letter('I', app.Assign(&a.Type, "IIR"), "list subscriptions to traps, like InformInfoRecord"),
		letter('c', app.Assign(&a.Form, saforms.Info), "show what the SA can do, like ClassPortInfo"),
		letter('N', app.Assign(&a.Form, saforms.Nodes), "list all nodes, or those with exactly that NAME"),
		letter('L', lookup(saforms.LIDsOfName), "print the LID of each port with exactly that NAME"),
		letter('l', lookup(saforms.FirstLIDOfName), "print only the first such LID"),
		letter('G', lookup(saforms.GUIDsOfName), "print the GUID of each port with exactly that NAME"),
		letter('O', lookup(saforms.NameOfLID), "print the name of the port with that base LID"),
		letter('U', lookup(saforms.NameOfGUID), "print the name of the port with that GUID"),
		{Name: "list", Short: 'D', Set: lookup(saforms.Adapters), Help: "list the LID and name of each adapter's port"},
		letter('s', app.Assign(&a.Form, saforms.Managers), "list the ports that run a subnet manager, and those that are not allowed to"),
		letter('g', app.Assign(&a.Form, saforms.Groups), "list multicast groups"),
		letter('m', app.Assign(&a.Form, saforms.Members), "list the members of all multicast groups, or of the one with that MLID"),
		{Name: "src-to-dst", Arg: "SRC:DST", Set: a.setLIDEnds, Help: "list the paths between two LIDs or names"},
		{Name: "sgid-to-dgid", Arg: "SGID-DGID", Set: a.setGIDEnds, Help: "list the paths between two GIDs"},
		{Name: "smkey", Arg: "KEY", Set: a.setSMKey, Help: "send this SM_Key; give a word such as ask to type it on the terminal"},
		{
			Name: "sa-dgid", Arg: "GID", Extra: true, Set: app.Parsed(&a.saGID, saqueryGID),
			Help: "reach the SA at this GID, with a global route header",
		},
	}
}

// filters are the options that select records by a field.
func (a *saqueryArgs) filters() []app.Option {
	const path, group, both = "PathRecord", "MCMemberRecord", "PathRecord, MCMemberRecord"
	// read checks a value, or asks for it, as soon as the option is seen.
	filter := func(name string, short byte, arg, field, help, types string, read func(string) (string, error)) app.Option {
		return app.Option{Name: name, Short: short, Arg: arg, Help: help + " (" + types + ")", Set: func(text string) (err error) {
			if read != nil {
				text, err = read(text)
			}
			a.Filters = append(a.Filters, saforms.Filter{Option: "--" + name, Field: field, Text: text})
			return err
		}}
	}
	gid := func(text string) (string, error) {
		_, err := saqueryGID(text)
		return text, err
	}
	service := func(text string) (string, error) {
		a.Style.ServicePorts = strings.Contains(text, ":")
		return text, nil
	}
	return []app.Option{
		filter("slid", 0, "LID", "SLID", "match the source's LID or name", path, nil),
		filter("dlid", 0, "LID", "DLID", "match the destination's LID or name", path, nil),
		filter("mlid", 0, "MLID", "MLID", "match the group's LID", group, nil),
		filter("sgid", 0, "GID", "SGID", "match the source's GID", path, gid),
		filter("dgid", 0, "GID", "DGID", "match the destination's GID", path, gid),
		filter("gid", 0, "GID", "PortGID", "match the member's GID", group, gid),
		filter("mgid", 0, "GID", "MGID", "match the group's GID", group, gid),
		filter("reversible", 'r', "0|1", "Reversible", "with 1, ask for paths that also work in reverse", path, nil),
		filter("numb_path", 'n', "N", "NumPaths", "ask for at most N paths between two ports", path, nil),
		filter("pkey", 0, "KEY", "PKey", "match the P_Key; give a word such as ask to type it on the terminal", both+", ServiceRecord",
			saqueryKey("P_Key")),
		filter("qos_class", 'Q', "N", "QoSClass", "match the QoS class", path, nil),
		filter("sl", 0, "N", "SL", "match the service level", both, nil),
		filter("mtu", 'M', "BYTE", "MTU", "match the MTU with a selector", both, nil),
		filter("rate", 'R', "BYTE", "Rate", "match the rate with a selector", both, nil),
		filter("pkt_lifetime", 0, "BYTE", "PacketLifetime", "match the packet lifetime with a selector", both, nil),
		filter("qkey", 'q', "KEY", "QKey", "match the Q_Key; give a word such as ask to type it on the terminal", group, saqueryKey("Q_Key")),
		filter("tclass", 'T', "N", "TrafficClass", "match the traffic class", both, nil),
		filter("flow_label", 'F', "N", "FlowLabel", "match the flow label", both, nil),
		filter("hop_limit", 'H', "N", "HopLimit", "match the hop limit", both, nil),
		filter("scope", 0, "N", "Scope", "match the scope", group, nil),
		filter("join_state", 'J', "N", "JoinState", "match the join state", group, nil),
		filter("proxy_join", 'X', "0|1", "ProxyJoin", "match whether another port made the join", group, nil),
		filter("service_id", 0, "ID", "ServiceID", "match a service id, or an RDMA CM port space and port such as tcp:4420",
			path+", ServiceRecord", service),
	}
}

// saqueryGID makes a bad GID a usage error, as it is in rdma-core.
func saqueryGID(text string) (mad.GID, error) {
	gid, err := mad.ParseGID(text)
	if err != nil {
		err = app.Usagef("%w", err)
	}
	return gid, err
}

func saqueryKey(name string) func(string) (string, error) {
	return func(text string) (string, error) {
		var key mad.Key
		err := app.Key(&key, name)(text)
		return fmt.Sprintf("%#x", uint64(key)), err
	}
}

func (a *saqueryArgs) setSMKey(text string) error {
	a.smKey = new(mad.Key)
	return app.Key(a.smKey, "SM_Key")(text)
}

func (a *saqueryArgs) setLIDEnds(text string) error {
	source, destination, ok := saforms.SplitEnds(text)
	if !ok {
		return app.Usagef("%q is not of the form SRC:DST", text)
	}
	a.Type, a.Filters = "PR", append(a.Filters, saforms.Ends("--src-to-dst", "SLID", source, "DLID", destination)...)
	return nil
}

func (a *saqueryArgs) setGIDEnds(text string) error {
	source, destination, ok := strings.Cut(text, "-")
	if !ok {
		return app.Usagef("%q is not of the form SGID-DGID", text)
	}
	for _, end := range []string{source, destination} {
		if _, err := saqueryGID(end); err != nil {
			return err
		}
	}
	a.Type, a.Filters = "PR", append(a.Filters, saforms.Ends("--sgid-to-dgid", "SGID", source, "DGID", destination)...)
	return nil
}
