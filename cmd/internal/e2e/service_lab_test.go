//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// TestLabService runs the exporter's unit under a systemd of the virtual machine's own.
func TestLabService(t *testing.T) {
	units := labtest.Path(t, "packaging/systemd")
	labtest.Run(t, labtest.Options{Kernel: true, Flags: []string{"--share", units}}, func(l *labtest.Lab) {
		l.Must("busybox ip link set lo up")
		startDaemon(l, "systemd", "unshare --pid --fork --kill-child --mount --propagation unchanged testdata/service/boot "+
			units+"/ibkit-exporter.service '--listen 127.0.0.1:9315 --interval 2s --textfile /var/lib/textfile/ib.prom'")
		page := func() string { return fetch("127.0.0.1:9315/metrics") }
		await(t, page, `^infiniband_sweep_coverage_ratio 1$`)

		inside := "nsenter --pid --root --wd --target $(busybox pidof systemd) "
		state := func() string {
			return l.Must(inside + "systemctl show -p ActiveState -p NRestarts -p Result ibkit-exporter")
		}
		await(t, func() string { return l.Shell(inside + "cat /var/lib/textfile/ib.prom").Stdout }, `^infiniband_sweep_success 1$`)
		l.Must(`cd /proc/$(busybox pidof ibkit) && grep -x 'CapEff:\s*0*' status && grep -x 'Seccomp:\s*2' status && ! touch root/etc/file`)
		if complaints := l.Must(inside + "env SYSTEMD_UNIT_PATH=/units systemd-analyze verify --man=no ibkit-exporter.service 2>&1"); complaints != "" {
			t.Error(complaints)
		}

		// SIGQUIT ends a Go program as a panic does, with exit status 2.
		l.Must("kill -QUIT $(busybox pidof ibkit)")
		await(t, state, `^NRestarts=1$`)
		await(t, page, `^infiniband_sweep_coverage_ratio 1$`)

		l.Must(inside + "systemctl stop ibkit-exporter")
		if got := state(); !strings.Contains(got, "Result=success\n") || !strings.Contains(got, "ActiveState=inactive\n") {
			t.Errorf("after a stop:\n%s", got)
		}
	})
}
