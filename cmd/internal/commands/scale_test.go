package commands_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// scaleRows is what BenchmarkScale runs. FILE stands for a file that holds what input returns.
var scaleRows = []struct {
	name, line string
	input      func(*testing.B, *fabrictest.Tree) string
	routed     bool // it reads forwarding tables, whose size is switches times LIDs
}{
	{name: "inventory", line: "inventory"},
	{name: "partitions", line: "partitions"},
	{name: "cables", line: "cable --interval 1ms"},
	{name: "isolate", line: "isolate --dry-run leaf002 40 --reason test"},
	{name: "from_iblinkinfo", line: "ibswitches --from FILE", input: outputOf("iblinkinfo")},
	{name: "from_net_file", line: "ibswitches --from FILE", input: netFile},
	{name: "reach", line: "reach node0002 node3999", routed: true},
	{name: "blame", line: "blame --interval 1ms FILE", input: pairTable, routed: true},
	{name: "check", line: "check --interval 1ms", routed: true},
	{name: "plan", line: "check --interval 1ms --plan FILE", input: outputOf("topology --format csv"), routed: true},
}

// BenchmarkScale shows how the time and memory of a command, for each host, change as a fabric grows tenfold. The time
// includes that of the replay which stands in for the fabric.
func BenchmarkScale(b *testing.B) {
	for _, hosts := range []int{4000, 40000} {
		for _, routed := range []bool{false, true} {
			tree := sync.OnceValue(func() *fabrictest.Tree { return scaleTree(hosts, routed) })
			for _, row := range scaleRows {
				if row.routed != routed {
					continue
				}
				b.Run(fmt.Sprintf("%s/%d_hosts", row.name, hosts), func(b *testing.B) {
					file := filepath.Join(b.TempDir(), "input")
					if row.input != nil {
						if err := os.WriteFile(file, []byte(row.input(b, tree())), 0o600); err != nil {
							b.Fatal(err)
						}
					}
					measure(b, tree(), strings.ReplaceAll(row.line, "FILE", file))
				})
			}
		}
	}
}

func scaleTree(hosts int, routed bool) *fabrictest.Tree {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: hosts, Radix: 64, Samples: 2, Unrouted: !routed})
	if routed {
		tree.Manage()
		return tree
	}
	fabrictest.PlantRegisters(tree.Capture)
	for i, host := range tree.Hosts {
		const hostsOfTenant, fullMember = 64, 0x8000
		host.Info.PartitionCap = uint16(len(mad.PKeyTable{}.PKeys))
		tree.SetPKeys(host.Port(1), mad.DefaultPKey, mad.PKey(fullMember+1+i/hostsOfTenant))
	}
	return tree
}

func run(b *testing.B, tree *fabrictest.Tree, line string) string {
	r := labtest.InProcess(tree, line)
	if r.Stdout == "" {
		b.Fatalf("%s ended with status %d: %s", line, r.Status, r.Stderr)
	}
	return r.Stdout
}

func outputOf(line string) func(*testing.B, *fabrictest.Tree) string {
	return func(b *testing.B, tree *fabrictest.Tree) string { return run(b, tree, line) }
}

// netFile is the cabling in the form that ibsim reads.
func netFile(_ *testing.B, tree *fabrictest.Tree) string {
	var text strings.Builder
	for _, n := range tree.Fabric.Nodes {
		kind := "Hca"
		if n.IsSwitch() {
			kind = "Switch"
		}
		fmt.Fprintf(&text, "\n%s %d %q\n", kind, n.Info.NumPorts, n.Name())
		for p := range n.Ports() {
			if p.Peer != nil {
				fmt.Fprintf(&text, "[%d] %q[%d]\n", p.Number, p.Peer.Node.Name(), p.Peer.Number)
			}
		}
	}
	return text.String()
}

// pairTable tests each host with two others. One host in a hundred fails both of its tests.
func pairTable(_ *testing.B, tree *fabrictest.Tree) string {
	names := lists.Map(tree.Hosts, func(n *fabric.Node) string { return strings.Fields(n.Name())[0] })
	var text strings.Builder
	text.WriteString("host_a,host_b,result\n")
	for i, name := range names {
		other, result := (i+1037)%len(names), "pass"
		if i%100 == 50 || other%100 == 50 {
			result = "fail"
		}
		fmt.Fprintf(&text, "%s,%s,%s\n", name, names[other], result)
	}
	return text.String()
}

// measure reports the CPU time, and the most memory that any garbage collection found in use beyond the fabric's own.
func measure(b *testing.B, tree *fabrictest.Tree, line string) {
	runtime.GC()
	before, began := liveHeap(), cpuTime(b)
	peak, stop := before, make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(50 * time.Millisecond):
				peak = max(peak, liveHeap())
			}
		}
	})
	for b.Loop() {
		run(b, tree, line)
	}
	close(stop)
	watcher.Wait()
	hosts := float64(len(tree.Hosts))
	b.ReportMetric(float64((cpuTime(b)-began).Microseconds())/float64(b.N)/hosts, "CPU-µs/host")
	b.ReportMetric(float64(peak-before)/hosts, "live-B/host")
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
