package cables

import (
	"errors"
	"strings"
	"testing"
)

func TestParseAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"plain":       "node_a,port_a,node_b,port_b\nleaf1,7,0x10,1\n",
		"no header":   "# plan\nleaf1, 07, 0000000000000010, 1",
		"spreadsheet": "sep=;\nHall 2;;;\n\nLength;Source Port;Source;Destination GUID;Destination Port\n3,5;7.0;\"leaf1\";0x10;1\n;;;;\n",
		"tabs":        "A name\tA port\tA GUID\tB name\tB port\tB GUID\nleaf1\t7\t\t\t1\t0000:0000:0000:0010\n",
	} {
		list, err := Parse(text, nil)
		if err != nil || len(list) != 1 || list[0].A != (End{Name: "leaf1", Port: 7}) || list[0].B != (End{GUID: 0x10, Port: 1}) {
			t.Errorf("%s: %+v, %v", name, list, err)
		}
	}
}

func TestParseErrors(t *testing.T) {
	const top = "banner\nnode_a,port_a,guid_a,node_b,port_b\n"
	for row, want := range map[string]string{
		"a,2-Jan,,b,1": `line 3: "2-Jan" is not a port`, "a,1,2.5E+15,b,1": "not a GUID", ",1,,b,1": "neither",
		"a,1": "neither", "a,0,,b,1": "not a port",
	} {
		if _, err := Parse(top+row, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", row, err, want)
		}
	}
	if _, err := Parse("hello\n", nil); !errors.Is(err, ErrNoTable) {
		t.Errorf("prose: %v", err)
	}
}

func TestNamesAreNoFormulas(t *testing.T) {
	for _, name := range []string{"=1+1", "+x", "-x", "@x", "#x", "'x", `a,"b"`} {
		var text strings.Builder
		cable := Cable{A: End{Name: name, GUID: 1, Port: 2}, B: End{Name: " " + name, GUID: 3, Port: 4}}
		if err := Write(&text, []Cable{cable}); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(text.String(), "\n"+name+",") && name != "'x" {
			t.Errorf("%q is written bare", name)
		}
		if list, err := Parse(text.String(), nil); err != nil || len(list) != 1 || list[0].A != cable.A || list[0].B.Name != name {
			t.Errorf("%q is read back as %+v, %v", name, list, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("node_a,port_a,guid_a,node_b,port_b\n'=a,1,0x10,\"b\",2\n")
	f.Add("a;1;b;2\n")
	f.Add("#StartDevice,StartPort,EndDevice,EndPort\nn1,n1 mlx5_0,core,Blade 1_Port 2/3\nsw,1/17/2,spare,\n")
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := Parse(text, nil)
		for _, c := range list {
			if c.A == (End{}) || c.B == (End{}) || c.Line == 0 {
				t.Errorf("%q gives %+v", text, c)
			}
		}
	})
}
