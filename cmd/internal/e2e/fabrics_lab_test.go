//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// secondFabric cables a third adapter, vhca2, to another simulator with another OpenSM. That too has LID 1 and the default prefix.
const secondFabric = `
	cd $SCRATCH && labd fattree -hosts 4 -radix 4 | sed 's/2c903/2c904/g' >second && mkfifo console
	IBSIM_SOCKNAME=second ibsim -s second <>console >ibsim.log 2>&1 &
	echo $! >pids
	until grep -aq @second:ctl@ /proc/net/unix; do sleep 0.2; done
	labd bridge -sim second -node H-0002c90400000020 >bridge.log 2>&1 &
	echo $! >>pids
	IBSIM_SOCKNAME=second SIM_HOST=H-0002c90400000010 OSM_CACHE_DIR=. OSM_TMP_DIR=. LD_PRELOAD=$(echo /usr/lib/*/umad2sim/libumad2sim.so) \
		opensm -t 2000 -s 0 -f osm.log --dump_files_dir . >opensm.log 2>&1 &
	echo $! >>pids
	timeout 120 sh -c 'until grep -qs ACTIVE /sys/class/infiniband/vhca2/ports/1/state; do sleep 0.5; done' || { tail ./*.log; exit 1; }`

// The host has two ports on a secured fabric, and one on an open one.
func TestLabAllFabrics(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Wire: "-keys keys"}, func(l *labtest.Lab) {
		const first, second = "0x0002c90300000011", "0x0002c90400000021"
		defer l.Shell("kill $(cat $SCRATCH/pids)")
		l.Must(secondFabric)
		options := " --all-fabrics -t 4000 --keys " + secure(l, "keys", 1)
		l.Trace()
		r := l.Expect("check --interval 100ms"+options, 0, "fabric "+first+", on vhca0[1] and vhca1[1]", "fabric "+second+", on vhca2[1]",
			"2 fabrics: 2 healthy", "no keys are sent through vhca2 port 1")
		t.Log(r.Stdout, r.Stderr)
		l.Expect("snapshot $SCRATCH/a.ibsnap"+options, 0, first+".ibsnap: 7 switches, 12 adapters", second+".ibsnap: 4 switches, 4 adapters")
		page := l.Must("ibkit exporter --once" + options)
		for _, name := range []string{first, second} {
			if !strings.Contains(page, `infiniband_sweep_success{fabric="`+name+`"} 1`) {
				t.Errorf("fabric %s is not on the page:\n%.2000s", name, page)
			}
		}
		if trace := l.Trace(); len(trace) == 0 || len(violations(trace)) > 0 {
			t.Errorf("%d violations in %d requests", len(violations(trace)), len(trace))
		}
	})
}
