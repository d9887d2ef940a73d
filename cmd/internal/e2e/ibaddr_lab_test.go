//go:build lab

package e2e

import (
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabIbaddr(t *testing.T) {
	for name, options := range map[string]labtest.Options{
		"plain":  {Flags: []string{"--opensm", "--lmc 2"}},
		"kernel": {Kernel: true},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, options, func(l *labtest.Lab) {
				for _, args := range []string{
					"", "-g", "-l", "-L", "-gl", "-lL", "--gid_show", "--Lid", "-D 0", "-D 0,1", "0,1,1 -D 1",
					"-G 0x0002c90300000031", "-G 0x0002c903000000d0 -t 500 -y 0 -Y 0 -P 1 -e -v",
					"-G 0x1234", "0", "-t 50 999", "-C none", "-P 9", "-t x", "--nonsense", "-h", "-V",
				} {
					l.Same("ibaddr " + args)
				}
				if sets := l.Sets(); len(sets) > 0 {
					t.Errorf("queries sent Sets: %v", sets)
				}
			})
		})
	}
}
