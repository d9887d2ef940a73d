package format_test

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

func compact(t *testing.T, j format.JSON, value any) string {
	t.Helper()
	var out strings.Builder
	j.Compact = true
	if err := j.Write(&out, value); err != nil || !json.Valid([]byte(out.String())) {
		t.Fatalf("wrote %s, %v", &out, err)
	}
	return strings.TrimSpace(out.String())
}

func TestJSONValues(t *testing.T) {
	type counters struct {
		Errors uint8  `mad:"0,4,counter"`
		Data   uint64 `mad:"8,64,words"`
	}
	type inner struct{ SL mad.SL }
	type outer struct {
		inner
		Unread *mad.LID
		Left   *mad.LID `json:",omitempty"`
		None   []mad.LID
		Err    error
	}
	for want, value := range map[string]any{
		`"0xffffffffffffffff"`:     mad.GUID(math.MaxUint64),
		`"hidden"`:                 mad.Key(5),
		`["1x","2x","4x"]`:         mad.WidthMask(0x13),
		`[null,4096,"unknown(9)"]`: []mad.MTU{0, 5, 9},
		`[2.5,400]`:                []mad.Rate{2, 21},
		`[null,"NDR"]`:             []mad.ExtSpeed{0, 8},
		`[1.5,null]`:               []any{1500 * time.Millisecond, math.NaN()},
		`{"value":"0x00000003","names":["bit0","IsSM"]}`:         mad.CapMask(3),
		`{"sl":2,"unread":null,"none":[],"err":null}`:            outer{inner: inner{2}},
		`{"qp1_dropped":null}`:                                   mad.Counters{{Name: "QP1Dropped", Bits: 16, Unsupported: true}},
		`[{"kind":"timeout","message":"lost","advice":"retry"}]`: []error{fault.New(fault.Timeout, "lost").Advise("retry")},
		`{"errors":{"value":15,"saturated":true},"data":{"value":9223372036854775808,"saturated":false,"bytes":36893488147419103232}}`: counters{15, 1 << 63},
	} {
		if got := compact(t, format.JSON{}, value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := compact(t, format.JSON{ShowKeys: true}, mad.Key(5)); got != `"0x0000000000000005"` {
		t.Errorf("a key that was asked for is %s", got)
	}
}

func TestKeys(t *testing.T) {
	for name, want := range map[string]string{
		"PortXmitData": "port_xmit_data", "NodeGUID": "node_guid", "GIDPrefix": "gid_prefix", "MKeyViolations": "mkey_violations",
		"LIDsPerPort": "lids_per_port", "OperationalVLs": "operational_vls", "VL15Dropped": "vl15_dropped", "SMKey": "sm_key", "PKeys": "pkeys",
	} {
		if got := format.Key(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func FuzzJSONText(f *testing.F) {
	f.Add("quote\" back\\ \x1b[31m \u009b \xff \U000e0001 é")
	f.Fuzz(func(t *testing.T, text string) {
		written := compact(t, format.JSON{}, text)
		var back string
		if err := json.Unmarshal([]byte(written), &back); err != nil || utf8.ValidString(text) && back != text {
			t.Fatalf("%q came back as %q, %v", text, back, err)
		}
		if strings.ContainsFunc(written+format.Printable(text), unicode.IsControl) {
			t.Fatalf("%q lets a control character through", text)
		}
	})
}

func ExampleJSON() {
	_ = format.JSON{}.Write(os.Stdout, struct {
		PortGUID mad.GUID
		Speed    mad.Speed
		LID      *mad.LID
	}{PortGUID: 0x2c90300000011, Speed: mad.NDR})
	// Output:
	// {
	//   "port_guid": "0x0002c90300000011",
	//   "speed": "NDR",
	//   "lid": null
	// }
}
