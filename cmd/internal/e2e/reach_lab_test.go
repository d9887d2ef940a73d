//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// Two hosts can talk exactly if OpenSM gives rdma-core a path for them.
func TestLabReach(t *testing.T) {
	t.Run("partitions", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--opensm", "-P " + tempText(t, oneLeftOut)}}, func(l *labtest.Lab) {
			l.Expect("partitions", 0, "0x0001  full     node[0001-0004]\n", "0x7fff  full     node0001\n", "0x7fff  limited  node[0002-0012]")
			_, f := labFabric(l)
			lid := func(host int) uint16 { return uint16(nodeNamed(l, f, fmt.Sprintf("node%04d", host)).Port(1).LID()) }
			for _, pair := range [][2]int{{3, 4}, {1, 2}, {4, 1}, {3, 5}, {2, 9}, {5, 6}} {
				status, says := 0, "can talk"
				if !strings.Contains(l.Ref(fmt.Sprintf("saquery --src-to-dst %d:%d", lid(pair[0]), lid(pair[1]))).Stdout, "PathRecord") {
					status, says = 1, "they share no partition"
				}
				l.Expect(fmt.Sprintf("reach --interval 1ms node%04d node%04d", pair[0], pair[1]), status, says)
			}
			l.Expect("reach --interval 1ms node0001 node0005", 3, "the SA hides their paths from this host")
			l.Must("ibkit snapshot $SCRATCH/file.ibsnap")
			l.Expect("reach --from $SCRATCH/file.ibsnap node0003 node0004", 0, "they share 0x0001")
			l.Expect("reach --from $SCRATCH/file.ibsnap node0003 node0005", 1, "they share no partition")
		})
	})
	t.Run("all dropped", func(t *testing.T) {
		settings := tempText(t, "qos TRUE\nqos_sl2vl 15,15,15,15,15,15,15,15,15,15,15,15,15,15,15,15\n")
		labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--opensm", "-F " + settings}}, func(l *labtest.Lab) {
			l.Expect("reach --interval 1ms node0003 node0009", 1, "maps SL 0 to VL 15")
			l.Must("ibkit snapshot $SCRATCH/file.ibsnap")
			l.Expect("reach --from $SCRATCH/file.ibsnap node0003 node0009", 1, "maps SL 0 to VL 15")
		})
	})
}
