//go:build lab

package e2e

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/lists"
)

// keyMark starts every key, so that one is found wherever it leaks.
const keyMark = "5ec2e7"

// secure turns the files that OpenSM has written into those of a fabric on which each port has four keys of its own.
// ibsim keeps no key, so OpenSM's are all zero. The wire enforces the keys of the folder "keys".
func secure(l *labtest.Lab, folder string, generation int) string {
	dir := filepath.Join(os.Getenv("LAB_RUN"), folder)
	l.Must("until [ -s $LAB_RUN/neighbors -a -s $LAB_RUN/guid2mkey ]; do sleep 0.1; done")
	l.Must("mkdir -p " + dir + " && cp $LAB_RUN/guid2lid $LAB_RUN/neighbors " + dir)
	for i, name := range []string{"guid2mkey", "guid2vskey", "guid2pmkey", "guid2cckey"} {
		l.Must(fmt.Sprintf(`sed -E 's/^(0x.{8}(.{8})) .*/\1 0x%s%d%d\2/' $LAB_RUN/guid2mkey >%[4]s.tmp && mv %[4]s.tmp %[4]s`,
			keyMark, generation, i, filepath.Join(dir, name)))
	}
	return dir
}

func violations(trace []labtest.Traced) []labtest.Traced {
	return lists.Filter(trace, func(r labtest.Traced) bool { return r.Violation })
}

func TestLabKeys(t *testing.T) {
	wire := "-keys keys -noise 21:0011 -noise 0a:0001 -registers " + labtest.Path(t, "lab/sound.regs")
	labtest.Run(t, labtest.Options{Wire: wire, Flags: []string{"--fattree", "-hosts 32 -radix 8"}}, func(l *labtest.Lab) {
		open := l.Must("ibkit ibnetdiscover | tail -n +4")
		dir := secure(l, "keys", 1)
		l.Trace()
		everyCommandHasItsKeys(l, dir)
		if got := l.Must("ibkit ibnetdiscover --keys " + dir + " | tail -n +4"); got != open {
			l.T.Errorf("the secured fabric is listed differently:\n%.1000s", got)
		}
		lockedOut(l, dir)
		keysAreRotated(l, dir)
		l.Expect("ibportstate -D 0,1 8 disable --keys "+dir, 0)
		if trace := l.Trace(); len(violations(trace)) > 0 {
			l.T.Errorf("a change caused violations: %v", violations(trace))
		}
	})
}

func everyCommandHasItsKeys(l *labtest.Lab, dir string) {
	l.Must("echo 'keys = " + dir + "' >$SCRATCH/ibdiag.conf")
	leaf := strings.TrimSpace(l.Must(`awk '$1 == "'$(ibkit ibswitches --keys ` + dir + ` | awk '/leaf001/ {print $3}')'" {print $2}' $LAB_RUN/guid2lid`))
	for _, line := range []string{
		"check -d --interval 100ms --html $SCRATCH/page.html", "check --json --interval 100ms", "snapshot --full $SCRATCH/all.ibsnap",
		"exporter --once", "topology", "iblinkinfo", "ibqueryerrors", "ibnetdiscover --cache $SCRATCH/cache", "dump_fts",
		"ibtracert 1 9", "ibroute " + leaf, "sminfo", "smpquery pi 1", "smpquery --json pi 1", "smpquery -D ni 0,1,5",
		"smpquery -c ni " + leaf + " 0,5", "smpdump 1 0x15", "perfquery -x " + leaf + " 1", "vendstat -N " + leaf,
		"vendstat --json -N " + leaf, "ibccquery ci " + leaf, "ibportstate 1 1 query",
	} {
		r := l.Ours(line + " -z $SCRATCH/ibdiag.conf")
		trace := l.Trace()
		wrong := violations(trace)
		if r.Status != 0 || len(trace) == 0 || len(wrong) > 0 {
			l.T.Errorf("%s: exit status %d, %d violations in %d requests\n%s%s", line, r.Status, len(wrong), len(trace), r.Stdout, r.Stderr)
		}
		if strings.Contains(strings.ReplaceAll(r.Stdout+r.Stderr, " ", ""), keyMark) {
			l.T.Errorf("%s shows a key:\n%s%s", line, r.Stdout, r.Stderr)
		}
	}
	l.Expect("smpquery -K pi 1 --keys "+dir, 0, keyMark, "MkeyViolations:..................0")
	for _, name := range []string{"page.html", "all.ibsnap", "cache"} {
		data := unpacked(l, filepath.Join(l.Dir, name))
		for _, mark := range []string{keyMark, "\x5e\xc2\xe7\x10", "\x5e\xc2\xe7\x11", "\x5e\xc2\xe7\x12", "\x5e\xc2\xe7\x13", "\x10\xe7\xc2\x5e"} {
			if bytes.Contains(data, []byte(mark)) {
				l.T.Errorf("%s holds a key", name)
			}
		}
	}
}

// unpacked returns a file, or for a snapshot what it has compressed.
func unpacked(l *labtest.Lab, path string) []byte {
	data, err := os.ReadFile(path)
	if err == nil && strings.HasSuffix(path, ".ibsnap") {
		var packed *gzip.Reader
		packed, err = gzip.NewReader(bytes.NewReader(data[max(bytes.Index(data, []byte("\x1f\x8b\x08")), 0):]))
		if err == nil {
			data, err = io.ReadAll(packed)
		}
	}
	if err != nil {
		l.T.Fatal(err)
	}
	return data
}

func lockedOut(l *labtest.Lab, dir string) {
	wantViolations := func(what string, most int) {
		l.T.Helper()
		wrong := violations(l.Trace())
		if len(wrong) == 0 || len(wrong) > most {
			l.T.Errorf("%s: %d violations, want 1 to %d", what, len(wrong), most)
		}
		l.T.Logf("%s: %d violations", what, len(wrong))
	}
	l.Trace()
	if l.Ref("ibnetdiscover").Status == 0 {
		l.T.Error("the wire lets rdma-core in without a key")
	}
	l.Trace()
	l.Expect("check", 3, "the M_Key may be missing or wrong", "--keys")
	wantViolations("no keys", 3)

	// The other 31 hosts have new keys.
	old := secure(l, "old", 1)
	l.Must(`own=$(ibkit ibstat -p); awk -v own=$own '$1 ~ /1$/ && $1 != own {$2 = "0x1"} {print}' ` + dir + "/guid2mkey >" + old + "/guid2mkey")
	r := l.Expect("check --interval 100ms --keys "+old, 1, "these 31 links are up, but the nodes behind them do not answer", "1 error")
	l.T.Log(r.Stdout)
	wantViolations("old keys of hosts", 3*31+3)
	r = l.Expect("ibnetdiscover --keys "+old, 0, "31 parts of the fabric do not answer", "is up to date")
	if lines := strings.Count(r.Stderr, "\n"); lines != 3 {
		l.T.Errorf("%d lines of warnings:\n%s", lines, r.Stderr)
	}
	wantViolations("old keys of hosts, ibnetdiscover", 3*31)

	l.Must("cp " + dir + "/guid2mkey " + old + " && rm " + old + "/guid2pmkey " + old + "/guid2vskey")
	r = l.Expect("check --interval 100ms --keys "+old, 3, "the key for it is missing or wrong")
	l.T.Log(r.Stdout)
	wantViolations("only M_Keys", 3*44*2)
}

func keysAreRotated(l *labtest.Lab, dir string) {
	exporter := l.Command("exec ibkit exporter --json --interval 1s --textfile $SCRATCH/page.prom --keys " + dir)
	out, err := exporter.StdoutPipe()
	if err == nil {
		err = exporter.Start()
	}
	if err != nil {
		l.T.Fatal(err)
	}
	defer func() { _, _ = exporter.Process.Kill(), exporter.Wait() }()
	sweeps := bufio.NewScanner(out)
	sweeps.Scan()
	secure(l, "keys", 2)
	for range 2 { // one may have been under way
		sweeps.Scan()
	}
	l.Trace()
	sweeps.Scan()
	if !strings.Contains(sweeps.Text(), `"ports_known":128,"ports_read":128`) || len(violations(l.Trace())) > 0 {
		l.T.Errorf("after the keys changed: %s", sweeps.Text())
	}
}

func TestLabDistrustfulSA(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-distrust"}, func(l *labtest.Lab) {
		r := l.Expect("snapshot $SCRATCH/a.ibsnap", 0, "the SA is running but sends no tables", "sa_key")
		dropped := lists.Count(l.Trace(), func(r labtest.Traced) bool { return r.Lost }) // two tables, and the paths' service levels
		if strings.Count(r.Stderr, "warning") != 1 || dropped > 2*3+1 {
			l.T.Errorf("%d queries were dropped:\n%s", dropped, r.Stderr)
		}
		l.Expect("saquery NR", 110, "sa_key")
		l.Expect("check --interval 100ms", 0)
		if r := l.Expect("snapshot --smkey 1 $SCRATCH/b.ibsnap", 0); strings.Contains(r.Stderr, "sends no tables") {
			l.T.Error(r.Stderr)
		}
	})
}
