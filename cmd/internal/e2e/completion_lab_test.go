//go:build lab

package e2e

import (
	"strings"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
)

// Each shell runs in a real terminal, where "ibkit" is a script that leaves a mark if it is ever run.
func TestLabCompletion(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		l.Must(`cd $SCRATCH; mkdir bin; touch monday.ibsnap
			printf '#!/bin/sh\ntouch %s/ran\n' $SCRATCH >bin/ibkit; chmod +x bin/ibkit
			for shell in bash zsh fish; do ibkit completion $shell >script.$shell; done`)
		for shell, start := range map[string][2]string{
			"bash": {"bash --norc", "source script.bash"},
			"zsh":  {"zsh -f", "autoload -U compinit; compinit -Du; source script.zsh"},
			"fish": {"fish --no-config", "set fish_autosuggestion_enabled 0; source script.fish"},
		} {
			tmux := "tmux -S $SCRATCH/" + shell + ".tmux "
			l.Must("cd $SCRATCH; HOME=$SCRATCH PATH=$SCRATCH/bin:$PATH " + tmux + "-f /dev/null new -d -x 150 -y 40 '" + start[0] + "'")
			await := func(keys, want string) {
				l.Must(tmux + "send-keys " + keys)
				var screen string
				for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
					if screen = l.Must(tmux + "capture-pane -p"); strings.Contains(screen, want) {
						return
					}
				}
				l.T.Errorf("%s: no %q after %s in:\n%s", shell, want, keys, strings.TrimSpace(screen))
			}
			await("'"+start[1]+"; echo r\"ead\"y' Enter", "ready")
			for typed, want := range map[string]string{
				"ibnetd":                 "ibnetdiscover",
				"help smpq":              "help smpquery",
				"perfquery -R --dry":     "perfquery -R --dry-run",
				"ibv_devinfo --verb":     "ibv_devinfo --verbose",
				"check --from mon":       "check --from monday.ibsnap",
				"diff mon":               "diff monday.ibsnap",
				"completion zs":          "completion zsh",
				"ibportstate 3 1 disa":   "ibportstate 3 1 disable",
				"saquery SwitchInfoRec":  "saquery SwitchInfoRecord",
				"iblinkinfo --from=mond": "iblinkinfo --from=monday.ibsnap",
			} {
				await("C-u 'ibkit "+typed+"' Tab", "ibkit "+want)
			}
			// A shell that is only hung up on saves its history, perhaps while the folder is being removed.
			l.Must("pkill -KILL -s $(" + tmux + "display -p '#{pane_pid}')")
		}
		if l.Shell("test -e $SCRATCH/ran").Status == 0 {
			l.T.Error("completion ran ibkit")
		}
	})
}
