package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
)

func TestEveryCommandHasHelpAndAVersion(t *testing.T) {
	for _, c := range commands.All() {
		for option, want := range map[string]string{"--help": "ibkit " + c.Name + " [OPTION...]", "--version": "ibkit "} {
			if r := labtest.InProcess(nil, c.Name+" "+option); !strings.Contains(r.Stdout+r.Stderr, want) || strings.Contains(r.Stderr, "hint:") {
				t.Errorf("%s %s: %+v", c.Name, option, r)
			}
		}
	}
}

// TestSharedOptions gives the commands that read a fabric each option that many of them share.
func TestSharedOptions(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads the demonstration hundreds of times")
	}
	scratch := t.TempDir()
	names := filepath.Join(scratch, "names")
	if err := os.WriteFile(names, fmt.Appendf(nil, "%s \"renamed\"\n0x1c34da0300e76d50 \"renamed-too\"\n", demoSwitch), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"ibaddr 2", "sminfo 2", "smpquery ND 2", "smpdump 2 0x11", "ibportstate 2 1", "perfquery 2 1", "saquery NR", "ibccquery CI 2", "vendstat -N 2",
		"ibnetdiscover -p", "iblinkinfo", "ibqueryerrors", "ibnodes", "ibhosts", "ibswitches", "ibrouters", "ibidsverify",
		"ibroute 2", "dump_fts", "dump_lfts", "dump_mfts", "ibtracert 1 2", "ibfindnodesusing " + demoSwitch + " 1", "check_lft_balance -v",
		"check", "diff " + demoFile, "snapshot " + scratch + "/file", "top", "exporter --once", "topology",
	} {
		t.Run(commandOf(line).Name, func(t *testing.T) {
			t.Parallel()
			c := commandOf(line)
			run := func(options string) labtest.Result {
				r := labtest.InProcess(nil, line+" "+options)
				r.Stdout = labtest.Filtered(r.Stdout, []labtest.Filter{{Pattern: `read in [\d.]+ s|_(duration|timestamp)_seconds .*`}})
				return r
			}
			plain := run("--demo")
			expect := func(option, value string, holds func(r labtest.Result) bool) {
				if !takes(c, option) {
					return
				}
				if r := run("--from " + demoFile + " --" + option + " " + value); !holds(r) {
					t.Errorf("--%s: exit status %d\n%.300s\n%.600s", option, r.Status, r.Stdout, r.Stderr)
				}
			}
			same := func(r labtest.Result) bool { return r.Status == plain.Status && r.Stdout == plain.Stdout }
			expect("from", demoFile, same)
			expect("outstanding_smps", "1", same)
			expect("timeout", "50", same)
			expect("Port", "1", same)
			expect("errors", "", same)
			expect("verbose", "", func(r labtest.Result) bool { return r.Status == plain.Status && len(r.Stdout) >= len(plain.Stdout) })
			// Given only files, diff and snapshot open no port.
			asks := c.Name != "diff" && c.Name != "snapshot"
			expect("debug", "", func(r labtest.Result) bool { return same(r) && strings.Contains(r.Stderr, ", modifier 0x") == asks })
			expect("table", "", func(r labtest.Result) bool { return r.Status == plain.Status && r.Stdout != plain.Stdout })
			expect("strict", "", func(r labtest.Result) bool {
				return r.Status != 0 && (c.Name == "check" || strings.Contains(r.Stderr, "--strict"))
			})
			if c.Is(app.Names) {
				expect("node-name-map", names+" --json", func(r labtest.Result) bool { return strings.Contains(r.Stdout+r.Stderr, "renamed") })
			}
			if slices.Contains(strings.Fields(line), "2") {
				line = strings.Replace(line, " 2", " renamed", 1)
				expect("node-name-map", names, func(r labtest.Result) bool {
					return r.Status == plain.Status && !strings.Contains(r.Stderr, `"renamed"`)
				})
			}
		})
	}
}

func TestOptionsOfOneCommand(t *testing.T) {
	output := func(line string) string {
		r := labtest.InProcess(nil, line+" --demo")
		if r.Status != 0 || r.Stdout == "" {
			t.Errorf("%s: exit status %d\n%s", line, r.Status, r.Stderr)
		}
		return r.Stdout
	}
	for line, other := range map[string]string{"dump_lfts -an": "dump_fts -an", "dump_lfts -M": "dump_fts -M", "dump_mfts -Man": "dump_fts -Man"} {
		if diff := labtest.Diff(output(line), output(other)); diff != "" {
			t.Errorf("%s beside %s: %s", line, other, diff)
		}
	}
	for line, rows := range map[string]string{
		"top --plain --sort errors --limit 1": `^leaf02\[34\] .*\n$`,
		"top --filter '1x gpu'":               `^leaf02\[7\] .*\n$`,
		"top --switch spine02 --sort name":    `^(spine02\[.*\n){15}$`,
	} {
		if got := strings.SplitN(strings.TrimSpace(output(line))+"\n", "\n", 3); !regexp.MustCompile(rows).MatchString(got[len(got)-1]) {
			t.Errorf("%s: %q", line, got)
		}
	}
}

func TestLinksComeAndGo(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		line  string
		files int
	}{{"links ", len(commands.All().ClassicNames())}, {"links --remove ", 0}} {
		r := labtest.InProcess(nil, c.line+dir)
		if files, _ := os.ReadDir(dir); r.Status != 0 || len(files) != c.files {
			t.Errorf("%s leaves %d files, want %d: %+v", c.line, len(files), c.files, r)
		}
	}
}
