package cables

import (
	"strings"
	"testing"
)

func TestRowsAreNeitherLostNorInvented(t *testing.T) {
	const top = "Switch,Port,Host,Port\n"
	for text, want := range map[string]string{
		top + "sw,1,spare,1\nsw,2,Reserved,mlx5_0\nsw,3,a,1":                         "sw[3]a[1]",
		top + "sw,1,a,1\n-,2,b,1":                                                    "line 3: an end of the cable has neither",
		top + "#REF!,1,a,1\nsw,2,b,1":                                                "line 2: #REF! is not the name",
		top + "sw,1,#N/A,1":                                                          "line 2: #N/A is not the name",
		"#N/A,1,a,1\nsw,2,b,1":                                                       "found no table",
		"Rack," + top + "#N/A,sw,1,a,1":                                              "sw[1]a[1]",
		"sw,1,a,1\nsw,2,b,1\n" + top + "tor,1,c,1":                                   "line 1: 2 rows read as cables, but are above the header in line 3",
		"leaf1,1,a,1\n" + top + "leaf2,1,c,1":                                        "line 1: 1 row reads as a cable, but is above the header in line 2",
		"leaf1,1,a,1\n" + top:                                                        "line 1: 1 row reads as a cable",
		"Leaf,1,Revision,3\n" + top + "leaf2,1,c,1":                                  "leaf2[1]c[1]",
		"Label," + top + "#C-1,sw,1,a,1\n#C-2,sw,17-Jan,b,1":                         "line 3: ",
		"Label," + top + "#C-1,sw,1,a,1\n#TODO: recable a, b, and c\n# C-2,sw,2,b,1": "sw[1]a[1]",
		"Rack," + top + "#17a,sw,1,a,1\n#R2,sw,2,b,1\nR3,sw,3,c,1":                   "sw[1]a[1]; sw[3]c[1]",
		"Label," + top + "#Pod 1-07,sw,1,a,1\nC8,sw,2,b,1":                           "sw[1]a[1]",
		"#sw,1,a,1\n#sw,2,b,1\n" + top + "tor,1,c,1":                                 "tor[1]c[1]",
		"Host,NIC,Switch,Port\na,0,sw,1\na,2,sw,2":                                   "a[0]sw[1]; a[0]sw[2]",
		top + "sw,1,a HCA-1,mlx5_0/2":                                                "sw[1]a HCA-1[2]",
	} {
		if got := parsed(t, text, ""); !strings.HasPrefix(got, want) {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestARowOutsideItsColumnsIsNotDropped(t *testing.T) {
	const table = "node_a,port_a,node_b,port_b,rack\nleaf1,1,spine1,1,R1\n"
	if list, err := Parse(table+",,,,R2\n", nil); err != nil || len(list) != 1 {
		t.Errorf("a row with only a rack: %v, %v", list, err)
	}
	if _, err := Parse(table+",,,,leaf1,2,spine1,2\n", nil); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a cable to the right of the columns: %v", err)
	}
}
