package cables

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
)

func (e End) text() string {
	if e.Cage != "" {
		return fmt.Sprintf("%s[%s]", e.Name, e.Cage)
	}
	return fmt.Sprintf("%s[%d]", e.Name, e.Port)
}

// parsed gives the cables of a table on one line, or its error.
func parsed(t *testing.T, text, chosen string) string {
	t.Helper()
	var columns Columns
	if chosen != "" {
		var err error
		if columns, err = ParseColumns(chosen); err != nil {
			t.Fatal(err)
		}
	}
	list, err := Parse(text, columns)
	if err != nil {
		if fault.AdviceOf(err) == "" {
			t.Errorf("no advice with: %v", err)
		}
		return err.Error()
	}
	return strings.Join(lists.Map(list, func(c Cable) string { return strings.TrimSpace(c.A.text() + c.B.text() + " " + c.Label) }), "; ")
}

func TestHeadersAsInstallersWriteThem(t *testing.T) {
	for _, text := range []string{
		"Source Hostname,Source Port,Destination Hostname,Destination Port\nsw,7,n1,2",
		"A-Side Rack,A-Side U,A-Side Device,A-Side Port,Z-Side Rack,Z-Side Device,Z-Side Port,Length\nR1,40,sw,7,R2,n1,2,3",
		"Port Z,Device Z,Port A,Device A\n2,n1,7,sw",
		"A-End Device;A-End Port;B-End Device;B-End Port\nsw;7;n1;2",
		"#StartDevice,StartPort,EndDevice,EndPort,LinkType\nsw,Port 7,n1,Port 2, Data",
		",rack #,U height,#Fields:StartDevice,StartPort,StartDeviceLocation,EndDevice,EndPort,Speed\n,R #1,U4,sw,P7,x,n1,p2,200000",
		"Pod,1,Revision,3\n,,,\nSwitch,Port,Host,Port\nsw,7,n1,2",
		"Source,,,Destination,,\nRack,Device,Port,Rack,Device,Port\n1,sw,7,2,n1,2",
		"Port,Device,Port,Device\n7,sw,2,n1",
		"Switch,Host,Host Port,Switch Port\nsw,n1,2,7",
		"Device,Port,Remote Device,Remote Port\nsw,7,n1,2",
		"\"From\nDevice\",\"From\nPort\",To,To Port\nsw,7,n1,2",
		"Device 1,Port 1,Device 2,Port 2\nsw,7,n1,2\nDevice 1,Port 1,Device 2,Port 2",
		"| Leaf | Leaf Port | Node | Node Port |\n|---|---|---|---|\n| sw | 7 | n1 | 2 |",
		"Gerät;Anschluss;Gerät;Anschluss\nsw;7,0;n1\xa0;2",
	} {
		if got := parsed(t, text, ""); got != "sw[7]n1[2]" {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestPortsAsInstallersWriteThem(t *testing.T) {
	for port, want := range map[string]string{
		"17": "x[17]", "17.0": "x[17]", "P17": "x[17]", "Port 17": "x[17]", "17/1": "x[17/1]", "IB1/17/2": "x[1/17/2]", "sw17p2": "x[17/2]",
		"Blade 6_Port 2/20": "x/L06/U2[20]", "L01/U1/P3": "x/L01/U1[3]",
		"mlx5_3": "x mlx5_3[0]", "HCA-1": "x HCA-1[0]", "hca2/2": "x HCA-2[2]", "mlx5_0/P1": "x mlx5_0[1]", "X ibp11s0f0": "X ibp11s0f0[0]",
		"17-Jan": "", "1/17/02": "", "1/17/2026": "", "17.5": "", "0": "", "256": "", "-1": "", "1-4": "", "": "",
	} {
		got := parsed(t, "node_a,port_a,node_b,port_b\nx,"+port+",y,1", "")
		if want != "" && got != want+"y[1]" || want == "" && !strings.HasPrefix(got, "line 2: ") {
			t.Errorf("%q: %s", port, got)
		}
	}
}

func TestEveryRowIsAccountedFor(t *testing.T) {
	const top = "No,Switch,Port,Host,Port,Notes\n"
	for rows, want := range map[string]string{
		"#5,sw,1,a,1\n#6,sw,2,b,1":                      "sw[1]a[1] #5; sw[2]b[1] #6",
		"1,sw,1,,,\n2,sw,2,spare,-\n3,,,,,\n4,sw,4,a,1": "sw[4]a[1] 4",
		"# 2,sw,1,a,1\n# moved, see below\n3,sw,2,a,1":  "sw[2]a[1] 3",
		"1,sw,1,a,1\nHost,Port,Switch,Port\nb,1,sw,2":   "sw[1]a[1] 1; b[1]sw[2]",
		"1,sw,1,a,1\n2,,2,b,1":                          "line 3: an end of the cable has neither a name nor a GUID",
		"1,sw,1,a,1\n2,sw,2":                            "line 3: ",
		"1,sw,1,a,1\n2;sw;2;b;1":                        "line 3: ",
		"#1,sw,x,a,1":                                   `line 2: "x" is not a port`,
		"1,sw,1,a,1,\"5 m\n2,sw,2,b,1":                  "line 2: a quote is not closed",
	} {
		if got := parsed(t, top+rows, ""); !strings.HasPrefix(got, want) {
			t.Errorf("%q: %s", rows, got)
		}
	}
}

func TestAmbiguityIsNamedAndCanBeSettled(t *testing.T) {
	const twoNames = "Src Device,Src Hostname,Src Port,Dst Device,Dst Port\nQM9700,sw,7,n1,2"
	const unknown = "Schrank,Gerät,Buchse,Ziel,Buchse\n4,sw,7,n1,2"
	for _, c := range []struct{ text, chosen, want string }{
		{twoNames, "", `line 1: the header is ambiguous: the columns 1 "Src Device", 2 "Src Hostname"`},
		{twoNames, "node_a=src hostname", "sw[7]n1[2]"},
		{twoNames, "node_a=2", "sw[7]n1[2]"},
		{twoNames, "node_a=Name", "no row has all the columns"},
		{"Switch,Host,Port,Port\nsw,n1,7,2", "", `line 1: the header is ambiguous: the columns 3 "Port", 4 "Port"`},
		{"Switch,Port,Host\nsw,7,n1", "", "line 1: the header does not say which of the columns"},
		{unknown, "", "found no table"},
		{unknown, "node_a=2,port_a=3,node_b=4,port_b=5", "sw[7]n1[2]"},
		{unknown, "node_a=Gerät,port_a=3,node_b=Ziel,port_b=5,label=Schrank", "sw[7]n1[2] 4"},
		{"sw,x,n9,1\nsw,7,n1,2", "", "found no table"},
		{"R1,40,sw,7,n1,2", "", "found no table"},
		{"Switch,Port,Host,HCA,Port\nsw,7,n1,mlx5_1,2", "", "sw[7]n1 mlx5_1[2]"},
	} {
		if got := parsed(t, c.text, c.chosen); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q with %q: %s", c.text, c.chosen, got)
		}
	}
}

const topoFile = `# made by ibdiagnet
MCS8500 core CFG: L01=MCS8510
   L01/U1/P3 -4x-50G-> MQM8700 sw P21
MQM8700 sw
   U1/P1 -2x-50G-> HCA_mlx5_3 n1 mlx5_0/P1
   P2 -> HCA_1 n2 U1/P2
`

func TestTopologyFilesOfIbdiagnet(t *testing.T) {
	list, err := ParseTopo(topoFile)
	got := fmt.Sprint(lists.Map(list, func(c TopoCable) string { return fmt.Sprint(c.A.text(), c.B.text(), c.Gbps) }))
	if !IsTopo(topoFile) || err != nil || got != "[core/L01/U1[3]sw[21]200 sw[1]n1 mlx5_0[1]100 sw[2]n2 U1[2]0]" {
		t.Errorf("%s, %v", got, err)
	}
	for _, cut := range []string{"P3 -4x-50G-> HCA_1 n3", "P3 -4x-5", "P3 -2x", "P3"} {
		if _, err := ParseTopo(topoFile + "   " + cut); err == nil || !strings.HasPrefix(err.Error(), "line 7: ") {
			t.Errorf("%q: %v", cut, err)
		}
	}
}

func FuzzParseTopo(f *testing.F) {
	f.Add(topoFile)
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := ParseTopo(text)
		for _, c := range list {
			if c.A.Name == "" || c.B.Name == "" || c.Line == 0 {
				t.Errorf("%q gives %+v", text, c)
			}
		}
	})
}
