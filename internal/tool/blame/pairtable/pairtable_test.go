package pairtable

import (
	"fmt"
	"strings"
	"testing"
)

func outline(t *Table) string {
	var text strings.Builder
	for _, row := range t.Rows {
		fmt.Fprintf(&text, "%s>%s %v", row.A, row.B, row.Failed)
		if row.Bandwidth != nil {
			fmt.Fprint(&text, " ", *row.Bandwidth)
		}
		text.WriteString("; ")
	}
	return text.String() + fmt.Sprint(t.Skipped)
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"host_a,host_b,result\nx,y,pass\n\nx,z,FAIL\n":                     "x>y false; x>z true; []",
		"Run 7\n\nBW (Gb/s);Server;Client\n1.234,5;y;x\n98;z;x\n":          "x>y false 1234.5; x>z false 98; []",
		"x  y 190 \nx z 20.5\n":                                            "x>y false 190; x>z false 20.5; []",
		"| src | src_hca | dst | status |\n|-|-|\n| x | mlx5_1 | y | ok |": "x mlx5_1>y false; []",
		"x,y,pas\nx,z,fail\ny,z,fail\ny,w,\nw,z,ok":                        "x>z true; y>z true; w>z false; [1 4]",
		"a,b,result\nx,y,pass\na,b,result\nx,z,\"1,200.0 MB/s\"":           "x>y false; x>z false 1200; []",
		"a,b,result\nx,y,maybe":                                            `line 2: "maybe" is not pass, fail or a bandwidth`,
		"a,b,status\nx,y,0\nx,z,1":                                         `line 2: "0" may mean pass or fail`,
		"a;b;bw\nx;y;1,234\nx;z;980":                                       `line 2: "1,234" may have a decimal mark or a separator of thousands`,
		"a,b,bw\nx,y,190 Gb/s\nx,z,24 GB/s":                                `line 3: "24 GB/s" is not in Gb/s, as the rows above are`,
		"a,b,status,bw\nx,y,0,196\nx,z,255,":                               `line 2: "0" may mean pass or fail, since another column has the bandwidth`,
		"x,y,65536,196\nx,z,65536,20":                                      "line 1: several columns may hold the result, and no header says which",
		"a,b,MBytes,Gb/sec\nx,y,500,196":                                   "x>y false 196; []",
		"a,b,BW peak,BW average\nx,y,199,20":                               "x>y false 20; []",
		"a,b,bw\nx,x,0\ny,y,-\nx,y,196\nz,z,fail":                          "x>y false 196; z>z true; []",
		"a,b,GB_per_s,bw_threshold,pass_limit\nx,y,60,150,150":             "x>y false 60; []",
		"a,b,passes,GByte/s,bw_stddev\nx,y,3,39,1":                         "x>y false 39; []",
		"a,b,result,bw_unit\nx,y,390,Gb/s":                                 "x>y false 390; []",
		"a,b,latency\nx,y,1.5":                                             "found no column of results or bandwidths",
	} {
		table, err := Parse(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = outline(table)
		}
		if got != want || !Is(text) {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestALogIsNoTable(t *testing.T) {
	for _, text := range []string{"", "starting\nepoch 1 0.53\nsaved the model\n", "copying from here to there\n"} {
		if Is(text) {
			t.Errorf("%q is taken for a table", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a;b;bw\nx;y;1.234,5\n\"x\";z;fail")
	f.Fuzz(func(t *testing.T, text string) {
		if table, err := Parse(text); err == nil && table.SlowBelow() < 0 {
			t.Errorf("the limit is %v", table.SlowBelow())
		}
	})
}
