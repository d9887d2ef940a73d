package e2e

import (
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
)

// everyLine has each way in which a command reads a host or a fabric. The lines suit both the demonstration
// and the lab's default fabric: LID 1 is a host and LID 2 its switch. $SCRATCH is a folder to write in.
func everyLine() []string {
	lines := []string{
		"ibstat", "ibstatus", "ibv_devices", "devinfo -v", "gids", "resources", "check --local", "connect 192.0.2.1:nvme", "connect 192.0.2.1:nvme",
		"ibaddr 1", "sminfo", "smpdump -s 2 0x10", "ibportstate 2 1", "ibportstate --dry-run 2 1 disable", "ibportstate --dry-run 2 1 espeed 2",
		"perfquery -a -l 2", "perfquery -x -a 2", "perfquery --dry-run -R 2 1", "perfquery --interval 10ms --count 1 2 1",
		"ibping -c 1 1", "ibsysstat 1 ping", "ibsysstat 1 host", "ibsysstat 1 cpu",
		"vendstat -N 2", "vendstat -w 2", "vendstat -i 2 1", "vendstat -R 10 2", "ibccconfig --dry-run CS 1 0 0x3 150 1 0 0",
		"ibnetdiscover -f", "ibnetdiscover -g", "ibnetdiscover -p", "iblinkinfo -p", "iblinkinfo -l", "ibnodes", "ibhosts", "ibswitches", "ibrouters",
		"ibqueryerrors --details --data -r", "ibqueryerrors --counters", "ibidsverify",
		"ibroute 2", "ibroute -M 2", "dump_fts", "dump_lfts -n", "dump_mfts", "ibtracert 1 20", "ibtracert -m 0xc000 1 20",
		"ibfindnodesusing $SWITCH 1", "check_lft_balance -v",
		"check --interval 1ms", "check --interval 1ms --html $SCRATCH/page.html", "diff $DEMO", "snapshot $SCRATCH/file.ibsnap",
		"cable --interval 1ms", "cable 2 1 --interval 1ms --histogram --flags", "cable 1 --soak 1ms", "inventory",
		"top -i 100ms -n 1", "top --local -i 100ms -n 1", "exporter --once",
		"blame --interval 1ms testdata/pairs.csv", "reach --interval 1ms 1 5", "partitions",
		"isolate --dry-run 5 --reason test", "restore --dry-run 5 --reason test",
		"topology --format slurm", "topology --format dot", "topology --format csv",
		"saquery -D", "saquery -s", "saquery -g", "saquery -m", "saquery --src-to-dst 1:2", "saquery -O 2",
	}
	for form, words := range map[string]string{
		"smpquery % 2":     "NI ND PI PIE SI PKeys SL2VL VLArb GI MEPI",
		"saquery %":        "CPI NR IIR LR SR MCMR SWIR SMIR",
		"saquery % 2":      "PIR SL2VL PKTR VLAR LFTR MFTR GIR",
		"ibccquery % 2":    "CP CI CK CL SS SP CS CT TI",
		"perfquery -% 2 1": "X S D E T c",
		"perfquery --% 2 1": "oprcvcounters flowctlcounters vloppackets vlopdata vlxmitflowctlerrors vlxmitcounters swportvlcong " +
			"rcvcc slrcvfecn slrcvbecn xmitcc vlxmittimecc",
	} {
		for word := range strings.FieldsSeq(words) {
			lines = append(lines, strings.Replace(form, "%", word, 1))
		}
	}
	slices.Sort(lines)
	return lines
}

const (
	demoFile   = "../../../internal/offline/demo/demo.ibsnap"
	demoSwitch = "0x1c34da0300e76a00"
)

// filled returns a line of everyLine with its blanks filled in.
func filled(line, scratch, switchGUID string) string {
	return strings.NewReplacer("$SCRATCH", scratch, "$SWITCH", switchGUID, "$DEMO", demoFile).Replace(line)
}

func commandOf(line string) *app.Command { return commands.All().Find(strings.Fields(line)[0]) }

func TestEveryCommandThatReadsHasALine(t *testing.T) {
	has := map[string]bool{}
	for _, line := range everyLine() {
		has[commandOf(line).Name] = true
	}
	for _, c := range commands.All() {
		if !has[c.Name] && c.Name != "ibcacheedit" && (c.Is(app.Reads) || c.Common != "") {
			t.Errorf("everyLine lacks %s", c.Name)
		}
	}
}

func takes(c *app.Command, option string) bool {
	return slices.ContainsFunc(c.AllOptions(), func(o app.Option) bool { return o.Name == option })
}
