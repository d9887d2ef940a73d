package ibroute

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/internal/names/resolve"
)

const dump = `$ dump_fts
Unicast lids [0x0-0x7] of switch DR path slid 0; dlid 0; 0,1 guid 0x0002c903000000d0 (leaf (one)):
  Lid  Out   Destination
       Port     Info 
0x0002 005 : (Channel Adapter portguid 0x0002c90300000011: 'Switch room')
0x0003 006 : (path #2 out of 2: portguid 0x0002c90300000011)
0x0004 005 : (Switch portguid 0x0002c903000000e0: 'Channel')
0x0005 005 : (path #2 out of 2: portguid 0x0002c903000000e0)
0x0006 200 : (Router portguid 0x0002c90300000021: 'gateway')
5 valid lids dumped 
`

func TestLoadsCountAdaptersAndRouters(t *testing.T) {
	loads, err := parseLoads(t, dump)
	if err != nil || len(loads) != 1 || loads[0].Name != "leaf (one)" || loads[0].LIDs != [256]int{5: 1, 6: 1, 200: 1} {
		t.Errorf("got %v, %v", loads, err)
	}
}

func TestDamagedDumpsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"no unicast table":              "hello\n",
		"ends inside":                   dump[:strings.Index(dump, "5 valid")],
		"line 10: the table should":     strings.Replace(dump, "0x0003", "#", 1),
		"line 9: the entry lacks a por": strings.Replace(dump, "200 :", "200", 1),
	} {
		if _, err := parseLoads(t, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRunsJoinConsecutiveNames(t *testing.T) {
	var users []Destination
	for _, name := range []string{"n10", "io", "n09", "n08", "n12", "io", "a HCA-1"} {
		users = append(users, Destination{Name: name})
	}
	if got := strings.Join(runs(users), "|"); got != "a HCA-1|io|io|n08-10|n12" {
		t.Errorf("got %s", got)
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(dump)
	f.Add("# pairs\n1 0x20\nnode01 leaf\n")
	f.Fuzz(func(t *testing.T, text string) {
		if loads, err := parseLoads(t, text); err == nil && len(loads) == 0 {
			t.Fatal("no tables and no error")
		}
		if pairs, _ := parsePairs(text, resolve.ByLID); len(pairs) > strings.Count(text, "\n")+1 {
			t.Fatal("more pairs than lines")
		}
	})
}

func parseLoads(t *testing.T, text string) ([]Load, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dump")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadLoads(path)
}
