package commands

import (
	"ibkit/cmd/internal/app"
	"ibkit/perfquery"
	"ibkit/umad/mad"
)

func init() { register(perfqueryCommand) }

func perfqueryCommand() *app.Command {
	p := new(perfqueryRun)
	return &app.Command{
		Name:     "perfquery",
		Group:    app.GroupQuery,
		Summary:  "read, watch or clear a port's counters",
		Synopsis: []string{"[ADDRESS [PORTS [MASK]]]"},
		Description: `Reads error and traffic counters from the node at ADDRESS, or from the local port. PORTS is a port, or a
list of ports and ranges such as 1,4,9-12. It defaults to 0, which for some adapters means the port at ADDRESS. A port
that fails is reported on standard error, and the others are still shown.

Counters stop at their largest value, which therefore means "at least". Data is counted in words of 4 bytes, and the
32-bit data counters fill up in under 2 seconds at 100 Gb/s: use -x or --interval for traffic. A device may have only the
basic counters. If several sets are named, the first in the list of options is read, except that -x comes last.

--interval prints how far each counter rose and at what rate, until interrupted or for --count intervals. It clears
nothing, and uses the 64-bit counters wherever the port has them. A rate is marked >= if the counter has stopped or was
cleared by someone else.

-r and -R clear the chosen set of counters for every program that reads them: those in MASK, or else all. -r does not
clear a port that it cannot read. Both read the port again, and warn if a counter was not cleared.

--table has a row for each port. It leaves out the counters that are zero or unsupported on every port, unless -v is
given.

On an Omni-Path port, with or without -x, it reads Omni-Path's own port status, whose data is counted in flits of 8 bytes.
It cannot clear these counters or read other sets. This has not been tested on Omni-Path hardware.`,
		Sections: []app.Section{{Title: "Bits of MASK", Terms: []app.Term{
			{
				Name: "basic counters",
				Text: "0x0fff the errors, in the order shown, without QP1Dropped; 0xf000 data and packets; 0x10000 " +
					"PortXmitWait; 0x20000 QP1Dropped.",
			},
			{
				Name: "with -x",
				Text: "0x0f data and packets; 0xf0 unicast and multicast; 0x0fff0000 the errors; 0x10000000 PortXmitWait; " +
					"0x20000000 QP1Dropped.",
			},
			{Name: "other sets", Text: "Bit 0 is the first counter shown, and so on. --dry-run names the counters that a mask chooses."},
		}}},
		Examples: []app.Example{
			{Args: "", Text: "The counters of the local port."},
			{Args: "-x -G 0x0002c903000000d0 1,4,8", Text: "The 64-bit counters of three ports of a switch."},
			{Args: "-a -l --table leaf01", Text: "Every port of a switch, a row for each."},
			{Args: "-a 32 1-10", Text: "The sum over ten ports."},
			{Args: "--interval 1s --count 10 32 1", Text: "Ten seconds of throughput and new errors."},
			{Args: "-R --dry-run 32 2 0x0fff", Text: "Show what would be sent to clear only the error counters."},
		},
		Exits:   []app.Exit{{Status: 255, Text: "A port could not be read or cleared, or a value is wrong; standard error says why."}},
		SeeAlso: []string{"ibqueryerrors", "ibportstate"},
		Common:  app.CommonBut("DK"),
		Traits:  app.Classic | app.Reads | app.Writes | app.Tabular | app.OmniPath,
		Options: p.options(),
		Results: []any{perfquery.Result{}, perfquery.Interval{}},
		Run:     p.run,
	}
}

func (p *perfqueryRun) options() []app.Option {
	set := func(name string, short byte, a perfquery.Attribute, help string) app.Option {
		return app.Option{Name: name, Short: short, Help: "read " + help, Set: func(string) error {
			p.choose(a)
			return nil
		}}
	}
	return []app.Option{
		set("extended", 'x', perfquery.Extended, "the 64-bit counters"),
		set("xmtsl", 'X', perfquery.XmitDataSL, "the data sent, by service level"),
		set("rcvsl", 'S', perfquery.RcvDataSL, "the data received, by service level"),
		set("xmtdisc", 'D', perfquery.XmitDiscardDetails, "the causes of discards"),
		set("rcverr", 'E', perfquery.RcvErrorDetails, "the causes of receive errors"),
		set("extended_speeds", 'T', perfquery.ExtendedSpeeds, "the lane and error correction counters of FDR and faster links"),
		set("oprcvcounters", 0, perfquery.OpRcv, "what was received with the sampled opcode"),
		set("flowctlcounters", 0, perfquery.FlowControl, "the counts of flow control packets"),
		set("vloppackets", 0, perfquery.VLOpPackets, "the packets with the sampled opcode, by virtual lane"),
		set("vlopdata", 0, perfquery.VLOpData, "the data with the sampled opcode, by virtual lane"),
		set("vlxmitflowctlerrors", 0, perfquery.VLXmitFlowControlErrors, "the late flow control updates, by virtual lane"),
		set("vlxmitcounters", 0, perfquery.VLXmitWait, "the time spent waiting to send, by virtual lane"),
		set("swportvlcong", 0, perfquery.SwitchVLCongestion, "a switch's discards for congestion, by virtual lane"),
		set("rcvcc", 0, perfquery.RcvCongestion, "the congestion marks received"),
		set("slrcvfecn", 0, perfquery.SLRcvFECN, "the forward congestion marks, by service level"),
		set("slrcvbecn", 0, perfquery.SLRcvBECN, "the backward congestion marks, by service level"),
		set("xmitcc", 0, perfquery.XmitCongestion, "the time spent congested"),
		set("vlxmittimecc", 0, perfquery.VLXmitTimeCongestion, "the time spent congested, by virtual lane"),
		set("smplctl", 'c', perfquery.SamplesControl, "the settings of timed sampling"),
		{Name: "all_ports", Short: 'a', Set: app.Flag(&p.all), Help: "add up all ports, or those listed"},
		{
			Name: "loop_ports", Short: 'l', Set: app.Flag(&p.each),
			Help: "with -a or port 255, show every port of the node instead of a sum, and ignore PORTS",
		},
		{Name: "reset_after_read", Short: 'r', Set: app.Flag(&p.readAndClear), Help: "clear the counters after reading them"},
		{Name: "Reset_only", Short: 'R', Set: app.Flag(&p.onlyClear), Help: "clear the counters without reading them"},
		{
			Name: "dgid", Arg: "GID", Extra: true, Set: app.Given(&p.gid, mad.ParseGID),
			Help: "send a global route header to GID, by way of ADDRESS if one is given",
		},
		{
			Name: "interval", Arg: "TIME", Extra: true, Set: app.Duration(&p.interval),
			Help: "read again after each TIME, such as 1s, and print the increases and rates",
		},
		{Name: "count", Arg: "N", Extra: true, Set: app.Parsed(&p.count, app.Between(1, ^uint(0))), Help: "stop after N intervals"},
	}
}
