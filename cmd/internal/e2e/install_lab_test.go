//go:build lab

package e2e

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// works runs an installed binary from outside the checkout, on the demonstration and on the lab's fabric.
func works(l *labtest.Lab, binary string) {
	l.T.Helper()
	if got, want := l.Shell("cd /; "+binary+" check --demo"), l.Ours("check --demo"); got != want || got.Status != 1 {
		l.T.Errorf("%s check --demo: status %d\n%s%s", binary, got.Status, got.Stdout, got.Stderr)
	}
	const sorted = " | sort"
	if got, want := l.Must("cd /; "+binary+" ibnetdiscover -p"+sorted), l.Must("ref ibnetdiscover -p"+sorted); got != want || got == "" {
		l.T.Errorf("%s ibnetdiscover -p: %s", binary, labtest.Diff(got, want))
	}
}

// hasCompanion checks that an installed ping-pong gets as far as libibverbs' list of devices.
func hasCompanion(l *labtest.Lab, command string) {
	l.T.Helper()
	if r := l.Shell("cd /; " + command + " --json -d absent"); !strings.Contains(r.Stdout, `"no_adapter"`) {
		l.T.Errorf("%s: %+v", command, r)
	}
}

func wantStatic(t *testing.T, path string, machine elf.Machine) {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if dynamic := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }); dynamic || file.Machine != machine {
		t.Errorf("%s is for %s; dynamic: %t", path, file.Machine, dynamic)
	}
}

func TestLabGoInstall(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		l.Must("git clone -q file://" + labtest.Path(l.T, "") + " $SCRATCH/clone")
		l.Must("CGO_ENABLED=0 GOBIN=$SCRATCH/bin go install -C $SCRATCH/clone ./cmd/... && rm -rf $SCRATCH/clone")
		works(l, "$SCRATCH/bin/ibkit")
		hasCompanion(l, "$SCRATCH/bin/ibkit ibv_rc_pingpong")
		if got := l.Must("ls $SCRATCH/bin"); got != "ibkit\nibkit-verbs\n" {
			l.T.Errorf("it installed:\n%s", got)
		}
	})
}

// installRPM installs the .rpm below a root of its own, which holds no library, and removes it again.
func installRPM(l *labtest.Lab) {
	const rpm = "rpm --root $SCRATCH/root --dbpath /db "
	l.Must(rpm + "--install $SCRATCH/ibkit-9.8.7-1.$(uname -m).rpm && " + rpm + "--verify ibkit")
	works(l, "$SCRATCH/root/usr/bin/ibkit")
	hasCompanion(l, "$SCRATCH/root/usr/bin/ibkit ibv_rc_pingpong")
	if got := l.Must("/usr/sbin/chroot $SCRATCH/root /usr/bin/ibkit --version"); got != "ibkit 9.8.7\n" {
		l.T.Errorf("the version is %q", got)
	}
	// A package that claims a folder of the system's can conflict with its owner.
	if folders := l.Must(rpm + `--query --list --verbose ibkit | awk '/^d/ && !/ibkit/'`); folders != "" {
		l.T.Errorf("the .rpm claims:\n%s", folders)
	}
	if left := l.Must(rpm + "--erase ibkit && cd $SCRATCH/root && find usr ! -type d -o -name '*ibkit*'"); left != "" {
		l.T.Errorf("left behind:\n%s", left)
	}
}

// It installs the .deb on this machine, and removes it again.
func TestLabRelease(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		if l.Shell("dpkg -s ibkit").Status == 0 {
			l.T.Fatal("a package ibkit is installed, which this test would replace")
		}
		l.Must("DIST=$SCRATCH " + labtest.Path(l.T, "packaging/release") + " 9.8.7 && cd $SCRATCH && sha256sum -c ibkit-9.8.7.sha256")
		for _, arch := range []struct {
			name, deb, rpm string
			machine        elf.Machine
		}{{"amd64", "amd64", "x86_64", elf.EM_X86_64}, {"arm64", "arm64", "aarch64", elf.EM_AARCH64}, {"ppc64le", "ppc64el", "ppc64le", elf.EM_PPC64}} {
			tree := "ibkit-9.8.7-linux-" + arch.name
			l.Must("cd $SCRATCH && tar xf " + tree + ".tar.gz")
			wantStatic(l.T, filepath.Join(l.Dir, tree, "bin/ibkit"), arch.machine)
			works(l, "qemu-"+arch.rpm+" $SCRATCH/"+tree+"/bin/ibkit")
			companion := "qemu-" + arch.rpm + " -L /usr/" + strings.Replace(arch.rpm, "ppc", "powerpc", 1) + "-linux-gnu $SCRATCH/" + tree + "/bin/ibkit-verbs"
			if got := l.Must(companion + " --version"); got != "ibkit-verbs 9.8.7\n" {
				l.T.Errorf("%s: the version is %q", companion, got)
			}
			for _, list := range []string{"dpkg -c $SCRATCH/ibkit_9.8.7_" + arch.deb + ".deb", "rpm -qlp $SCRATCH/ibkit-9.8.7-1." + arch.rpm + ".rpm"} {
				files := l.Must(list)
				for _, want := range []string{"/usr/bin/ibkit\n", "/usr/bin/ibkit-verbs\n", "/man8/ibkit.8.gz", "/man8/ibkit-check.8.gz", "/completions/ibkit\n", "/_ibkit\n", "/ibkit.fish", ".service"} {
					if !strings.Contains(files, want) {
						l.T.Errorf("%s: no %q", list, want)
					}
				}
			}
		}

		installRPM(l)

		l.Must("dpkg -s infiniband-diags ibverbs-utils")
		defer l.Must("dpkg --purge ibkit")
		l.Must("dpkg -i $SCRATCH/ibkit_9.8.7_$(dpkg --print-architecture).deb")
		works(l, "/usr/bin/ibkit")
		if got := l.Must("/usr/bin/ibkit --version"); got != "ibkit 9.8.7\n" {
			l.T.Errorf("the version is %q", got)
		}
		if got, want := l.Must("/usr/bin/ibkit links $SCRATCH/classic >/dev/null && $SCRATCH/classic/ibaddr 1"), l.Must("ref ibaddr 1"); got != want {
			l.T.Errorf("ibaddr through a link: %s", labtest.Diff(got, want))
		}
		hasCompanion(l, "$SCRATCH/classic/ibv_ud_pingpong")
	})
}
