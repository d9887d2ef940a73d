package ibportstate

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func parse(line string) (Change, error) {
	return Parse(strings.Fields(line), func(text string) (mad.Key, error) { return cnum.Parse[mad.Key]("key", text) })
}

func TestParse(t *testing.T) {
	for line, writes := range map[string]bool{"": false, "query": false, "on": true, "down": true, "query lmc 0": true, "width 255 off": true} {
		if c, err := parse(line); err != nil || c.Writes() != writes {
			t.Errorf("%q: got %+v, %v", line, c, err)
		}
	}
	for line, cause := range map[string]string{
		"disabel": "no operation", "Disable": "no operation", "3": "no operation", "on off": "cannot be used together",
		"speed":         "needs a value",
		"speed disable": "not a number", "mtu 4x": "not a number", "mtu 1 mtu 1": "twice", "width 32": "no set of widths", "mkey -1": "not a number",
		"speed 16": "out of range", "espeed 64": "out of range", "lid 0": "out of range", "smlid 0xc000": "out of range", "vls 0": "out of range",
	} {
		if c, err := parse(line); !errors.Is(err, fault.BadInput) || !strings.Contains(err.Error(), cause) || fault.AdviceOf(err) == "" || c.Writes() {
			t.Errorf("%q: got %+v, %v", line, c, err)
		}
	}
}

// alone lists the fields that each word may alter.
func alone(word string) []string {
	return map[string][]string{
		"enable": {"PhysState"}, "reset": {"PhysState"}, "on": {"PhysState"}, "disable": {"PhysState"}, "off": {"PhysState"},
		"down": {"PortState"}, "arm": {"PortState"}, "active": {"PortState"},
		"speed": {"LinkSpeedEnabled"}, "espeed": {"LinkSpeedExtEnabled", "LinkSpeedExtEnabled2"}, "width": {"LinkWidthEnabled"},
		"vls": {"OperationalVLs"}, "mtu": {"NeighborMTU"}, "lid": {"LID"}, "smlid": {"MasterSMLID"}, "lmc": {"LMC"},
		"mkey": {"MKey"}, "mkeylease": {"MKeyLeasePeriod"}, "mkeyprot": {"MKeyProtectBits"},
	}[word]
}

// A Set changes only what was asked: each other field is sent as "no change" if it has such a value, or else as read.
func FuzzParse(f *testing.F) {
	f.Add("speed 15 espeed 63 width 255 vls 5 mtu 5 fdr10 1", uint64(1))
	f.Add("lid 0xbfff smlid 1 lmc 7 mkey 0xffffffffffffffff mkeylease 65535 mkeyprot 3", uint64(2))
	for i, a := range Actions() {
		f.Add(a.Word, uint64(i))
	}
	noChange := []string{
		"PortState", "PhysState", "LinkDownDefaultState", "LinkWidthEnabled", "LinkSpeedEnabled", "LinkSpeedExtEnabled", "LinkSpeedExtEnabled2",
		"OperationalVLs", "ClientReregister",
	}
	f.Fuzz(func(t *testing.T, line string, seed uint64) {
		c, err := parse(line)
		if err != nil {
			return
		}
		var asked []string
		for word := range strings.FieldsSeq(line) {
			asked = append(asked, alone(word)...)
		}
		random, data := rand.New(rand.NewPCG(seed, 0)), make([]byte, mad.SMPDataSize)
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		read, _ := mad.Decode[mad.PortInfo](data)
		request, outcome := c.request(read), c.outcome(read)
		if sent, _ := mad.Decode[mad.PortInfo](mad.Encode(request)); sent != request {
			t.Errorf("%q: a value does not fit its field", line)
		}
		for _, field := range mad.Fields(read) {
			kept := field.Value(request).Equal(field.Value(read))
			if slices.Contains(noChange, field.Name) {
				kept = field.Value(request).IsZero()
			}
			if !slices.Contains(asked, field.Name) && (!kept || !field.Value(outcome).Equal(field.Value(read))) {
				t.Errorf("%q alters %s", line, field.Name)
			}
		}
	})
}
