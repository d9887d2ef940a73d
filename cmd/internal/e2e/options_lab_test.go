//go:build lab

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
)

// classicLines has a line for each classic command. @ is the address of the first leaf, and @sm that of the subnet manager.
var classicLines = []string{
	"ibstat", "ibstatus", "ibv_devices", "ibv_devinfo", "ibaddr @", "sminfo @sm", "smpquery pi @ 1", "smpdump @ 0x11", "ibportstate @ 1",
	"perfquery @ 1", "saquery PIR 17/1", "ibccquery CI @", "ibccconfig CS @ 1 0x8005 150 1 2 3", "vendstat -R 10 @", "ibping -fc1 @", "ibsysstat @",
	"ibnetdiscover", "iblinkinfo", "ibqueryerrors", "ibnodes", "ibhosts", "ibswitches", "ibrouters", "ibcacheedit $SCRATCH/cache $SCRATCH/edited",
	"ibroute @", "dump_fts", "dump_lfts.sh", "dump_mfts.sh", "ibtracert @sm @",
	"ibfindnodesusing.pl -R 0x0002c903000000d0 1", "ibidsverify.pl -R", "check_lft_balance.pl -l $SCRATCH/tables -i $SCRATCH/cache",
	"ibv_rc_pingpong", "ibv_uc_pingpong", "ibv_ud_pingpong", "ibv_srq_pingpong",
}

// commonValues has what to give each common option, by its long name. A second value is one that cannot work.
var commonValues = map[string][]string{
	"config": {"$SCRATCH/good.conf", "$SCRATCH/bad.conf"}, "Ca": {"ibsim0", "absent"}, "Port": {"1", "9"}, "timeout": {"700", "x"},
	"sm_port": {"1", "999"}, "m_key": {"0x12"}, "pkey-idx": {"0"}, "node-name-map": {"$SCRATCH/names"}, "outstanding_smps": {"3"},
	"Lid": {""}, "Guid": {""}, "Direct": {""}, "show_keys": {""}, "errors": {""}, "verbose": {""}, "debug": {""}, "version": {""}, "help": {""},
}

var (
	usageOption = regexp.MustCompile(`(?m)^  --([\w-]*)(?:, -(\w))?( <| [A-Z]+:)?`) // as the C tools list one
	usageLetter = regexp.MustCompile(`[\s\[]-(\w)\b`)                               // in any usage
)

// TestLabOptions reads the options of each tool from rdma-core's own usage. ibkit must have them all, and
// do as rdma-core does with each common one.
func TestLabOptions(t *testing.T) {
	// The wire stands in for the agents that ibsim lacks, and gives each port an M_Key to hide.
	wire := ibccNoise + noiseOn("0a", "01 50") + noiseOn("32", "00") + noiseOn("33", "10") + " -patch 32:00:0:6c616200 -patch 01:0015:0:0123456789abcdef"
	labtest.Run(t, labtest.Options{Wire: wire}, func(l *labtest.Lab) {
		perlScripts(l)
		l.Must(`cd $SCRATCH && ref dump_lfts.sh >tables && ref ibnetdiscover --cache cache && echo '0x0002c903000000d0 "first leaf"' >names &&
			printf 'CA=ibsim0\nPort=1\n' >good.conf && echo CA=absent >bad.conf`)
		for _, c := range commands.All() {
			if c.Is(app.Classic) && !slices.ContainsFunc(classicLines, func(line string) bool { return commandOf(line).Name == c.Name }) {
				t.Errorf("classicLines lacks %s", c.Name)
			}
		}
		for _, line := range []string{"ibping -c1 'first leaf'", "ibsysstat 'first leaf'", "ibccconfig CS 'first leaf' 0 0 0 0 0 0"} {
			l.Expect(line+" --node-name-map $SCRATCH/names", 0)
		}
		for _, line := range classicLines {
			tool, operands, _ := strings.Cut(line, " ")
			for _, o := range optionsInUsage(l, tool) {
				for _, value := range commonValues[o.Name] {
					if (value == "") == (o.Arg == "") { // iblinkinfo and ibqueryerrors have a --Direct of their own
						spelled, _, _ := strings.Cut(strings.Fields(o.Label())[0], ",")
						sameWithOption(l, strings.Join([]string{tool, spelled, value, addressed(operands, o.Name)}, " "))
					}
				}
			}
		}
	})
}

// optionsInUsage returns our declaration of each option that rdma-core's tool lists.
func optionsInUsage(l *labtest.Lab, tool string) (listed []app.Option) {
	ours, usage := commandOf(tool).AllOptions(), l.Ref(tool+" -h 2>&1").Stdout
	find := func(spelled string, match func(app.Option) bool) {
		if at := slices.IndexFunc(ours, match); at < 0 || ours[at].Extra {
			l.T.Errorf("%s lacks %s", tool, spelled)
		} else if !slices.ContainsFunc(listed, match) {
			listed = append(listed, ours[at])
		}
	}
	rows := usageOption.FindAllStringSubmatch(usage, -1)
	for _, row := range rows {
		find(row[0], func(o app.Option) bool {
			return o.Name == row[1] && (row[2] == "" || o.Short == row[2][0]) && (o.Arg == "") == (row[3] == "")
		})
	}
	if len(rows) == 0 {
		for _, letter := range usageLetter.FindAllStringSubmatch(usage, -1) {
			find(letter[0], func(o app.Option) bool { return o.Short == letter[1][0] })
		}
	}
	if len(listed) == 0 && tool != "ibv_devices" {
		l.T.Errorf("%s: no options in:\n%s", tool, usage)
	}
	return listed
}

// addressed fills in the addresses of a line, in the form that an option calls for.
func addressed(line, option string) string {
	manager, leaf := "1", "17"
	switch option {
	case "sm_port": // only a GUID makes a tool ask the subnet administrator
		manager, leaf = "-G 0x0002c90300000011", "-G 0x0002c903000000d0"
	case "Guid":
		manager, leaf = "0x0002c90300000011", "0x0002c903000000d0"
	case "Direct":
		manager, leaf = "0,1,1", "0,1"
	}
	return strings.NewReplacer("@sm", manager, "@", leaf).Replace(line)
}

// otherStatus has our exit status for the lines where it is not rdma-core's; see docs/compatibility.md.
var otherStatus = map[string]int{`^ibv_devinfo -v`: 1, `^dump_.fts.sh -h`: 2, `^(dump_.fts.sh|\S+\.pl) .*(bad.conf|absent| 9 | x )`: 255}

func sameWithOption(l *labtest.Lab, line string) {
	l.T.Helper()
	for pattern, status := range otherStatus {
		if regexp.MustCompile(pattern).MatchString(line) {
			l.Expect(line, status)
			return
		}
	}
	filters := []labtest.Filter{
		labtest.Drop(`^ibdebug: |^\S+\.c:\d+; `),              // what -d adds, besides empty lines
		{Pattern: `\AUsage(?s:.*)|\n\*\*\* WARNING .*\n\n\n`}, // the scripts' messages
		perfBasicQP1, perfTraffic, ibpingTimes,
		{Pattern: `activity count \d+|^SMP status: 0x8000\n|\A\n\z`},
	}
	switch tool := commandOf(line); {
	case tool.Group == app.GroupFabric:
		filters = append(filters, topologyFilters(line)...)
	case strings.HasPrefix(tool.Name, "dump_"):
		filters = append(filters, labtest.Filter{Pattern: `dlid 0; 0[0-9,]*`}, labtest.Sorted(`^(Uni|Multi)cast`))
	}
	if strings.Contains(line, " -d ") {
		filters = append(filters, labtest.Drop(`^$`))
	}
	l.SameLive(line, filters...)
}
