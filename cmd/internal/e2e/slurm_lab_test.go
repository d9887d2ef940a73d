//go:build lab

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// askSlurm starts slurmctld on $SCRATCH/topology.conf, in a network namespace of its own, and prints the tree as it
// has understood it. Slurm resolves no name unless an interface has an address besides 127.0.0.1.
const askSlurm = `cd $SCRATCH && rm -rf state slurmctld.log && mkdir state && cat >slurm.conf <<END
ClusterName=lab
SlurmctldHost=$(hostname -s)(127.0.0.2)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$SCRATCH/state
SlurmctldPidFile=$SCRATCH/slurmctld.pid
SlurmctldLogFile=$SCRATCH/slurmctld.log
MailProg=/bin/true
SelectType=select/cons_tres
TopologyPlugin=topology/tree
NodeName=DEFAULT State=FUTURE
NodeName=$NODES
PartitionName=all Nodes=ALL Default=YES
END
SLURM_CONF=$SCRATCH/slurm.conf timeout 60 unshare --net --pid --fork --kill-child sh -c '
	ip link set lo up && ip address add 127.0.0.2/8 dev lo || exit
	slurmctld -D >/dev/null 2>&1 &
	until grep -qs -e "Running as primary" -e fatal: slurmctld.log; do sleep 0.1; done
	grep -e fatal: -e "error:.*[Ss]witch" -e "TOPOLOGY: warning" slurmctld.log || scontrol show topology'`

func TestLabSlurmAcceptsTheTree(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--fattree", "-hosts 48 -radix 8"}}, func(l *labtest.Lab) {
		const some = "node[0001-0036]"
		ask := func(nodes, options string) string {
			l.Must("ibkit topology " + options + " >$SCRATCH/topology.conf")
			return l.Must("NODES='" + nodes + "'; " + askSlurm)
		}
		top := regexp.MustCompile(`Level=2 .*Nodes=(\S+)`)
		for _, c := range []struct {
			nodes, options string
			switches       int
		}{
			{"node[0001-0048]", "", 12 + 3 + 1},
			{"node[0001-0048]", "--no-merge", strings.Count(l.Must("ref ibswitches"), "\n")},
			{some, "--hosts '" + some + "'", 9 + 3 + 1},
		} {
			got := ask(c.nodes, c.options)
			if m := top.FindStringSubmatch(got); m == nil || m[1] != c.nodes || strings.Count(got, "SwitchName=") != c.switches {
				t.Errorf("topology %s: want %d switches, and one above %s:\n%s", c.options, c.switches, c.nodes, got)
			}
		}
		// The judge can object: a tree that names an unknown switch is refused.
		l.Must("echo 'SwitchName=top Switches=nowhere' >>$SCRATCH/topology.conf")
		if got := l.Must("NODES='" + some + "'; " + askSlurm); !strings.Contains(got, "fatal:") {
			t.Errorf("slurmctld took a broken tree:\n%s", got)
		}
	})
}
