//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// awaitDumps copies OpenSM's dumps to $SCRATCH/dumps, once it has written the last of them.
const awaitDumps = `timeout 30 sh -c 'until [ -e $LAB_RUN/opensm.mcfdbs ] && [ -s $LAB_RUN/opensm-subnet.lst ]; do sleep 0.1; done' &&
	sleep 0.5 && mkdir $SCRATCH/dumps && cp $LAB_RUN/opensm-* $LAB_RUN/opensm.fdbs $SCRATCH/dumps`

// TestLabFilesOfOtherTools reads what rdma-core and OpenSM write of a fabric, and the file that ibsim made it from.
func TestLabFilesOfOtherTools(t *testing.T) {
	labtest.Run(t, topologyOf("mixed", "--opensm", "--lmc 1 -D 0x43"), func(l *labtest.Lab) {
		l.Must(awaitDumps)
		l.Must("ref iblinkinfo -p >$SCRATCH/nodes && ref iblinkinfo -l >$SCRATCH/lines")
		same := func(command, file string) {
			got, want := l.Must("ibkit "+strings.Replace(command, "|", "--from "+file+" |", 1)), l.Must("ibkit "+command)
			if diff := labtest.Diff(got, want); diff != "" {
				t.Errorf("%s from %s: %s", command, file, diff)
			}
		}
		for _, file := range []string{"$SCRATCH/nodes", "$SCRATCH/lines"} {
			same("iblinkinfo -l | sed 's/\" ([^\"]*$//' | sort", file)
		}
		for _, file := range []string{"$SCRATCH/dumps", "$SCRATCH/dumps/opensm-subnet.lst", topologyData + "mixed.topo"} {
			same("topology -f csv | cut -d, -f1-6", file)
		}
		same("dump_fts | grep '^0x'", "$SCRATCH/dumps")
		same("ibnetdiscover | grep -o 'lid [0-9]* lmc [0-9]' | sort", "$SCRATCH/dumps")
	})
}

// TestLabRoutesFromDumps cuts a pair off in OpenSM's own dump.
func TestLabRoutesFromDumps(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--fattree", "-hosts 8 -radix 4", "--opensm", "-D 0x43"}}, func(l *labtest.Lab) {
		l.Must(awaitDumps)
		l.Expect("check --from $SCRATCH/dumps", 3, "no fault found")
		l.Must("sed -i '0,/^0x0005 /{/^0x0005 /d}' $SCRATCH/dumps/opensm-lfts.dump")
		l.Expect("check --from $SCRATCH/dumps", 1, "no route to node0005", "(unreachable)")
	})
}
