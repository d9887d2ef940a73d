package fabric_test

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// threeTiers is a fat tree of pods with 1,200 LIDs each: 1,140 hosts, 30 leaves, 20 spines and 10 cores.
func threeTiers(pods int) *model {
	const leaves, spines, cores, hostsPerLeaf, uplinks = 30, 20, 10, 38, 30
	m := newModel()
	add := func(count int, kind mad.NodeType, ports mad.PortNum) []*fabric.Node {
		for range count {
			m.add(kind, ports)
		}
		return m.Nodes[len(m.Nodes)-count:]
	}
	hosts, top := add(pods*leaves*hostsPerLeaf, mad.NodeCA, 1), add(pods*cores, mad.NodeSwitch, 64)
	next := 0
	for range pods {
		middle := add(spines, mad.NodeSwitch, 64)
		for _, leaf := range add(leaves, mad.NodeSwitch, 64) {
			for _, n := range append(hosts[:hostsPerLeaf:hostsPerLeaf], middle...) {
				cable(leaf, n)
			}
			hosts = hosts[hostsPerLeaf:]
		}
		for _, spine := range middle {
			for range uplinks {
				cable(spine, top[next%len(top)])
				next++
			}
		}
	}
	return m
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkScale shows that the time and memory of a sweep, per LID, stay level up to a full subnet. The
// time includes the model's.
func BenchmarkScale(b *testing.B) {
	for _, pods := range []int{4, 40} {
		m := threeTiers(pods)
		lids := float64(len(m.byLID))
		measure := func(name string, sweep func(b *testing.B) any) {
			b.Run(fmt.Sprintf("%s/%.0f_LIDs", name, lids), func(b *testing.B) {
				var result any
				before, began := liveHeap(), cpuTime(b)
				for b.Loop() {
					result = sweep(b)
				}
				b.ReportMetric(float64((cpuTime(b)-began).Microseconds())/float64(b.N)/lids, "CPU-µs/LID")
				b.ReportMetric((liveHeap()-before)/lids, "B/LID")
				runtime.KeepAlive(result)
			})
		}
		discover := func(b *testing.B) *fabric.Fabric {
			f := m.discover(b, fabric.DiscoverOptions{})
			if len(f.Nodes) != len(m.Nodes) {
				b.Fatalf("found %d of %d nodes", len(f.Nodes), len(m.Nodes))
			}
			return f
		}
		measure("discover", func(b *testing.B) any { return discover(b) })
		ports := discover(b).CabledPorts()
		measure("counters", func(b *testing.B) any {
			reading, err := new(fabric.CounterReader).Read(b.Context(), m.client(b), ports)
			if err != nil || len(reading.Samples) != len(ports) {
				b.Fatal("the sweep is incomplete: ", err)
			}
			return reading
		})
	}
}
