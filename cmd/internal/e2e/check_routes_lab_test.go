//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
)

type foundFault struct {
	Kind, Severity, Subject, Summary string
	Evidence                         []string
	Counters                         []struct {
		At struct {
			Name string
			Port int
		}
		Counter string
		Delta   int
	}
	Measures []struct {
		Quantity     string
		Actual       float64
		ActualText   string `json:"actual_text"`
		ExpectedText string `json:"expected_text"`
	}
}

// faultsFound returns the findings of warning or above.
func faultsFound(l *labtest.Lab, args string) (faults []foundFault) {
	l.T.Helper()
	var report struct{ Findings []foundFault }
	l.JSON("check --interval 1ms "+args, &report)
	for _, f := range report.Findings {
		if f.Severity != "info" {
			faults = append(faults, f)
		}
	}
	return faults
}

func wantOneFault(l *labtest.Lab, args, kind string, texts ...string) {
	l.T.Helper()
	if err := notOneFault(faultsFound(l, args), kind, texts); err != nil {
		l.T.Fatal(err)
	}
}

func notOneFault(found []foundFault, kind string, texts []string) error {
	if len(found) != 1 || found[0].Kind != kind {
		return fmt.Errorf("want one %s, got %+v", kind, found)
	}
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(found[0]), text) {
			return fmt.Errorf("no %q in %+v", text, found[0])
		}
	}
	return nil
}

// tableEdit returns the port by which a switch is to reach a host, or 0 for no entry.
type tableEdit func(atSwitch, toHost string, port int) int

// loadTables has OpenSM's file engine load an edited dump, and waits until rdma-core reads it back.
func loadTables(l *labtest.Lab, dump string, edit tableEdit) {
	l.T.Helper()
	heading, entry := regexp.MustCompile(`^Unicast .*\((\w+)\):`), regexp.MustCompile(`^(0x\w+) 0*(\d+) (: .*'(node\d+) .*\n)`)
	var tables strings.Builder
	at := ""
	for line := range strings.Lines(dump) {
		if m := heading.FindStringSubmatch(line); m != nil {
			at = m[1]
		} else if m := entry.FindStringSubmatch(line); m != nil {
			port := edit(at, m[4], int(m[2][0]-'0'))
			if line = fmt.Sprintf("%s %03d %s", m[1], port, m[3]); port == 0 {
				continue
			}
		}
		tables.WriteString(line)
	}
	if err := os.WriteFile(filepath.Join(os.Getenv("LAB_RUN"), "tables"), []byte(tables.String()), 0o600); err != nil {
		l.T.Fatal(err)
	}
	l.Must(`kill -HUP $(cat $LAB_RUN/opensm.pid)`)
	counts := regexp.MustCompile(`\d+ valid lids`)
	for range 150 {
		if counts.ReplaceAllString(l.Must("ref dump_fts"), "") == counts.ReplaceAllString(tables.String(), "") {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
	l.T.Fatal("OpenSM did not load the tables")
}

// The fabric has eight leaves, with hosts on ports 1 to 4 and a spine on each of 5 to 8. OpenSM starts with
// minhop, since the file of tables is not yet there.
func TestLabCheckRoutes(t *testing.T) {
	options := labtest.Options{Direct: true, Flags: []string{"--fattree", "-hosts 32", "--opensm", "-R file -U tables"}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		l.Expect("check --interval 1ms", 0)
		dump := l.Must("ref dump_fts")
		plant := func(place *regexp.Regexp, newPort int) {
			loadTables(l, dump, func(at, to string, port int) int {
				if place.MatchString(at + " " + to) {
					return newPort
				}
				return port
			})
		}

		plant(regexp.MustCompile(`leaf003 node0032`), 0)
		wantOneFault(l, "", "unreachable", "leaf003", "node0032", "4 of 992")

		plant(regexp.MustCompile(` node0032`), 0)
		wantOneFault(l, "", "unreachable", "node0032", "31 of 992")

		plant(regexp.MustCompile(`leaf008 node0032`), 1)
		wantOneFault(l, "", "unreachable", "wrong port", "leaf008[1] - node0029")

		plant(regexp.MustCompile(`leaf008 node0032`), 6)
		wantOneFault(l, "", "routing_loop", "leaf008[6]", "spine002[8]", "31 of 992")

		plant(regexp.MustCompile(`leaf003 node00(0[1-8]|1[3-9]|[23].)`), 5)
		wantOneFault(l, "", "unbalanced_routes", "leaf003[5] - spine001[3] carries 28 destinations, but an even share is 7", "3 of 4")

		plant(regexp.MustCompile(`^$`), 0)
		l.Expect("check --interval 1ms", 0)
	})
}

// With no subnet manager to route round it, a lost uplink is still one finding.
func TestLabCheckStaleRoutes(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		l.Must(`pid=$(cat $LAB_RUN/opensm.pid); kill -STOP $pid`)
		defer l.Must(`kill -CONT $(cat $LAB_RUN/opensm.pid)`)
		l.Console(`Unlink "S-0002c903000000d0"[5]`)
		l.Must(`echo 'silence no_master_sm' >$SCRATCH/settings`)
		wantOneFault(l, "-t 300 --settings $SCRATCH/settings", "missing_uplinks", "error", "adapter pairs lead into it")
		const traces = `for lid in $(seq 2 19); do ibkit ibtracert -f 1 $lid; done 2>&1; true`
		if out := l.Must(traces); !strings.Contains(out, "port 5, which is down") {
			t.Errorf("ibtracert:\n%s", out)
		}
	})
}

func TestLabCheckHealthyRoutes(t *testing.T) {
	for _, engine := range []string{"minhop", "minhop --lmc 2", "updn", "ftree", "dfsssp"} {
		t.Run(strings.ReplaceAll(engine, " ", ""), func(t *testing.T) {
			labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--fattree", "-hosts 96", "--opensm", "-R " + engine}}, func(l *labtest.Lab) {
				if found := faultsFound(l, ""); len(found) > 0 {
					t.Errorf("%+v", found)
				}
			})
		})
	}
}

// A job's report holds a damaged uplink exactly if rdma-core's ibtracert crosses it, and counts the same pairs.
func TestLabCheckHosts(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		l.Console(`PerformanceSet "S-0002c903000000d0"[5] PortCounters.SymbolErrorCounter=65535`)
		crossing := regexp.MustCompile(`\[5\] -> switch port \{0x0002c90300000100\}\[1\]|\{0x0002c903000000d0\}\[5\]`)
		pairs := 0
		for from := 1; from <= 6; from++ {
			for to := 1; to <= 6; to++ {
				if from != to && crossing.MatchString(l.Must(fmt.Sprintf("ref ibtracert -G 0x0002c903000000%d1 0x0002c903000000%d1", from, to))) {
					pairs++
				}
			}
		}
		if pairs == 0 {
			t.Fatal("no pair crosses the link")
		}
		wantOneFault(l, "--hosts 'node[0001-0006]'", "counter_saturated", fmt.Sprintf("on the paths of %d of 30", pairs))
		l.Expect("check --interval 1ms --hosts 'node[0005-0012]'", 0, "ports outside their paths")
		// Two hosts have one route each way, so most such jobs meet the link only under adaptive routing.
		adaptive := 0
		for host := 1; host <= 4; host++ {
			job := fmt.Sprintf("--hosts node%04d,node%04d", host, host+4)
			wantOneFault(l, job, "counter_saturated")
			if len(faultsFound(l, job+" --static-routes")) == 0 {
				wantOneFault(l, job, "counter_saturated", "only under adaptive routing")
				adaptive++
			}
		}
		if adaptive == 0 {
			t.Error("--static-routes never narrowed the report")
		}
		l.Expect("check --static-routes", 2, "--hosts")
		l.Expect("check --hosts gpu1", 2, "no adapter in the fabric belongs to gpu1")
		wantOneFault(l, "--hosts 'node[0011-0013]'", "missing_host", "node0013")
	})
}
