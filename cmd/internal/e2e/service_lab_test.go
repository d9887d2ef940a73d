//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// TestLabService runs the exporter's unit under a systemd of the virtual machine's own.
func TestLabService(t *testing.T) {
	units := labtest.Path(t, "packaging/systemd")
	labtest.Run(t, labtest.Options{Kernel: true, Flags: []string{"--share", units}}, func(l *labtest.Lab) {
		l.Must("busybox ip link set lo up")
		unshare := startDaemon(l, "systemd", "unshare --pid --fork --kill-child --mount --propagation unchanged testdata/service/boot "+
			units+"/ibkit-exporter.service '--listen 127.0.0.1:9315 --interval 2s --textfile /var/lib/textfile/ib.prom'")
		page := func() string { return fetch("127.0.0.1:9315/metrics") }
		await(t, page, `^infiniband_sweep_coverage_ratio 1$`)

		// Processes are found by their parents: a service that is starting still has the name of systemd.
		systemd := strings.TrimSpace(l.Must(fmt.Sprint("pgrep -P ", unshare.cmd.Process.Pid)))
		exporter := strings.TrimSpace(l.Must("pgrep -x ibkit -P " + systemd))
		inside := "nsenter --pid --root --wd --target " + systemd + " "
		state := func() string {
			return l.Must(inside + "systemctl show -p ActiveState -p NRestarts -p Result ibkit-exporter")
		}
		await(t, func() string { return l.Shell(inside + "cat /var/lib/textfile/ib.prom").Stdout }, `^infiniband_sweep_success 1$`)
		l.Must("cd /proc/" + exporter + ` && grep -x 'CapEff:\s*0*' status && grep -x 'Seccomp:\s*2' status && ! touch root/etc/file`)
		if complaints := l.Must(inside + "env SYSTEMD_UNIT_PATH=/units systemd-analyze verify --man=no ibkit-exporter.service 2>&1"); complaints != "" {
			t.Error(complaints)
		}

		// SIGQUIT ends a Go program as a panic does, with exit status 2.
		l.Must("kill -QUIT " + exporter)
		await(t, state, `^NRestarts=1$`)
		await(t, page, `^infiniband_sweep_coverage_ratio 1$`)

		l.Must(inside + "systemctl stop ibkit-exporter")
		if got := state(); !strings.Contains(got, "Result=success\n") || !strings.Contains(got, "ActiveState=inactive\n") {
			t.Errorf("after a stop:\n%s", got)
		}
	})
}
