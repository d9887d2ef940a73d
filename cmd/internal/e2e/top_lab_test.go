//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// terminal is a command in a tmux server of the test's own.
type terminal struct{ l *labtest.Lab }

func openTerminal(l *labtest.Lab, line string) terminal {
	term := terminal{l}
	term.tmux(fmt.Sprintf(`-f /dev/null new -d -x 120 -y 30 bash -c 'was=$(stty -g); %s; echo "status $?"; [ $was = $(stty -g) ] && echo restored; sleep 300'`, line))
	l.T.Cleanup(func() { l.Shell("tmux -S $SCRATCH/tmux kill-server") })
	return term
}

func (term terminal) tmux(line string) string { return term.l.Must("tmux -S $SCRATCH/tmux " + line) }

// after sends tmux a command, if there is one, and waits for the screen to match pattern.
func (term terminal) after(line, pattern string) {
	term.l.T.Helper()
	if line != "" {
		term.tmux(line)
	}
	await(term.l.T, func() string { return term.tmux("capture-pane -p") }, pattern)
}

func TestLabTop(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		term := openTerminal(l, `sh -c "echo \$\$ >$SCRATCH/pid; exec ibkit top -i 300ms --rediscover 1s"; echo "first $?"; ibkit top --demo`)
		term.after("", `48 of 48 ports read.*rates over.*\n24 links, by load\nPORT +PEER +RATE +OUT Gb/s +IN Gb/s +LOAD +STALL +ERRORS NOTE`)
		l.Console("PerformanceSet " + watchedLeaf + "[5] PortCounters.SymbolErrorCounter=27")
		term.after("send e", `NOTE\nleaf001\[5\] +spine001\[1\] +4x HDR .* 27 SymbolError$`)
		term.after("send Enter", `^8 links of leaf001, by name`)
		term.after("send Enter", `(?s)^\d links of spine001.*^spine001\[1\] +leaf001\[5\] `)
		term.after("send Escape", `^8 links of leaf001`)
		term.after("send BSpace / node0007 Enter", `^1 link with "node0007".*\n.*\nleaf002\[3\] +node0007 HCA-1\[1\] .*\n\n`)
		l.Console(`Unlink "H-0002c90300000070"[1]`)
		term.after("", `^leaf002\[3\] .* gone\b`) // queries to it may have counted as errors on their way

		term.after("send Escape", `^24 links, by errors; \d with errors; 1 gone`)
		term.after("resize-window -x 50 -y 8", `\A.*\n.*\nPORT +PEER +LOAD +STALL ERRORS\n(leaf.*\n){4}q quit.*\n\z`)
		term.after("resize-window -x 2 -y 1", `\Ai~\n\z`)
		term.after("resize-window -x 160 -y 40", `RATE.*NOTE\n(leaf.*\n){24}`)
		term.after("send Space", "PAUSED")

		l.Must("kill $(cat $SCRATCH/pid)")
		term.after("", `(?s)^RECORDED.* 4x HDR +197\.00 `)
		term.after("send q", `(?s)first 0.*status 0\nrestored`)

		var frame struct {
			Links []struct {
				A struct {
					Name         string
					TransmitGbps float64 `json:"transmit_gbps"`
				}
			}
		}
		l.JSON("top -n 1 -i 100ms --switch spine001 --limit 2", &frame)
		if len(frame.Links) != 2 || frame.Links[0].A.Name != "spine001" || frame.Links[0].A.TransmitGbps <= 0 {
			t.Errorf("the sweep's own traffic is missing: %+v", frame)
		}
		if text := l.Must("ibkit top -n 3 -i 100ms"); strings.Count(text, "PORT") != 3 || strings.Contains(text, "\x1b") {
			t.Errorf("through a pipe:\n%s", text)
		}
		l.Must("timeout 60 ibkit top -i 100ms | head -1; [ ${PIPESTATUS[0]} = 141 ]")
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("it sent Sets: %+v", sets)
		}
	})
}

// topOfThisHost watches real traffic on a Soft-RoCE port, as a user who cannot open any device.
func topOfThisHost(l *labtest.Lab) {
	l.Must(`cp $(command -v ibkit) /tmp/ibkit && ip link add top0 type veth peer name top1 && ip addr add 192.0.2.1/24 dev top0 &&
		ip link set top0 up && ip link set top1 up && rdma link add rxe0 type rxe netdev top0 && ip neigh add 192.0.2.2 lladdr 02:00:00:00:00:02 dev top0`)
	startDaemon(l, "traffic", `bash -c 'while :; do printf %1000s >/dev/udp/192.0.2.2/9; sleep 0.05; done'`)
	look := func() string {
		return l.Must("setpriv --reuid 65534 --regid 65534 --clear-groups /tmp/ibkit top --local -n 1 -i 1 --json")
	}
	await(l.T, look, `"name":"rxe0"[^}]*"read":true,"transmit_gbps":(0\.0*)?[1-9].*"remark":"all traffic of top0".*"name":"vhca0"[^}]*"read":false,"transmit_gbps":null`)
}
