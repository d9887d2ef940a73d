package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/cc"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/catalog"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// module is a vendor's attribute that names a port in its data, and holds a key and a serial number.
type module struct {
	Key     mad.Key     `mad:"0,64"`
	Port    mad.PortNum `mad:"104,8"`
	Degrees uint8       `mad:"160,8"`
	Serial  [16]byte    `mad:"192,128"`
}

func (module) Kind() mad.Kind { return mad.Kind{Class: mlnx.Class, ID: 0x7f01} }

// unreviewed has a row that does not say what is private in it.
type unreviewed module

func (unreviewed) Kind() mad.Kind { return mad.Kind{Class: mlnx.Class, ID: 0x7f02} }

func init() {
	ports := func(last mad.PortNum) catalog.Ask {
		return func(t catalog.Target) (queries []catalog.Query) {
			for port := mad.PortNum(1); t.Port.Node.IsSwitch() && port <= last; port++ {
				queries = append(queries, catalog.Query{Fields: module{Port: port}})
			}
			return queries
		}
	}
	hideSerial := func(s catalog.StandIns, a catalog.Answer) bool {
		s.Serial(a.Data[24:40])
		return true
	}
	catalog.Rows = append(catalog.Rows,
		catalog.Row{Layout: module{}, Ask: ports(3), Again: ports(1), Index: []catalog.Span{{From: 12, To: 20}}, Anonymize: hideSerial},
		catalog.Row{Layout: unreviewed{}},
	)
}

// treeWithModules has modules in ports 1 to 3 of the first leaf. Those of 1 and 3 are the ends of one cable.
func treeWithModules() (*fabrictest.Tree, *fabric.Port) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	leaf := tree.Leaves[0].Port(0)
	tree.Put(leaf.Node, replay.KeyOf(leaf, mlnx.GeneralInfo{}.Kind(), 0, nil, 0), replay.Answer{Data: bytes.Repeat([]byte{1}, 100)})
	for port := mad.PortNum(1); port <= 3; port++ {
		for sample := range 2 {
			m := module{Key: 0x5ec2e7, Port: port, Degrees: uint8(port)*10 + uint8(sample)}
			copy(m.Serial[:], fmt.Sprintf("ACME%d   ", port%2))
			tree.Put(leaf.Node, replay.KeyOf(leaf, m.Kind(), 0, mad.Encode(m), sample), replay.Answer{Data: mad.Encode(m)})
		}
	}
	return tree, leaf
}

func modulesOf(t *testing.T, client *umad.Client, leaf *fabric.Port) (modules [3]module) {
	t.Helper()
	for i := range modules {
		var err error
		modules[i], err = umad.Query(t.Context(), client, umad.ByLID(leaf.LID()), 0, module{Port: mad.PortNum(i + 1)})
		if err != nil {
			t.Fatal(err)
		}
	}
	return modules
}

func TestOneRowTakesKeysAndSamplesAnAttribute(t *testing.T) {
	tree, leaf := treeWithModules()
	c, _ := take(t, tree, Options{Interval: time.Second})
	client := open(t, c)
	for sample, want := range [][3]uint8{{10, 20, 30}, {11, 20, 30}} { // only port 1 is asked again
		for i, m := range modulesOf(t, client, leaf) {
			if m.Degrees != want[i] || m.Key != 0 {
				t.Errorf("sample %d, port %d: %+v", sample, i+1, m)
			}
		}
		_ = client.Wait(t.Context(), time.Second) // there is no third sample
	}
}

func TestOneRowAnonymizesAnAttribute(t *testing.T) {
	tree, leaf := treeWithModules()
	c, _ := take(t, tree, Options{Interval: time.Second})
	Anonymize(c)
	assertNothingPrivate(t, c)
	m := modulesOf(t, open(t, c), leaf)
	if m[0].Serial != m[2].Serial || m[0].Serial == m[1].Serial || m[1].Degrees != 20 {
		t.Errorf("got %+v", m)
	}
}

func TestAnonymizingDropsWhatItDoesNotKnow(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	secret := replay.Answer{Data: []byte("acme-123")}
	kinds := []mad.Kind{unreviewed{}.Kind(), {Class: mlnx.Class, ID: 0x7fff}, {Class: mad.ClassSubnet, ID: 0xff00}, {Class: 0x0b, ID: 2}}
	for _, kind := range kinds {
		tree.Put(tree.Leaves[0], replay.Key{Kind: kind}, secret)
		tree.Put(tree.Leaves[1], replay.Key{Kind: kind, Index: catalog.Index{'a', 'c', 'm', 'e'}}, replay.Answer{Silent: true})
	}
	tree.Tables = map[mad.AttributeID]replay.Table{0x7f: {Answer: secret, Stride: 8}}
	c := decode(t, encode(t, tree.Capture))
	if got := bytes.Count(bodyOf(t, encode(t, c)), secret.Data); got != len(kinds)+1 {
		t.Fatalf("a plain copy keeps %d unknown attributes", got)
	}
	Anonymize(c)
	assertNothingPrivate(t, c)
}

func TestASecondSampleLeavesTheGraphAlone(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	p := tree.Hosts[3].Port(1)
	later := *p.Info
	later.PKeyViolations = 9
	tree.Put(p.Node, replay.KeyOf(p, later.Kind(), 1, nil, 1), replay.Answer{Data: mad.Encode(&later)})
	client := open(t, decode(t, encode(t, tree.Capture)))
	for sample, want := range []uint16{0, 9} {
		got, err := umad.Get[mad.PortInfo](t.Context(), client, umad.ByLID(p.LID()), 1)
		if err != nil || got.PKeyViolations != want {
			t.Errorf("sample %d: %d violations, %v", sample, got.PKeyViolations, err)
		}
		_ = client.Wait(t.Context(), time.Second) // there is no third sample
	}
}

func TestWhatNoRowCoversIsAGap(t *testing.T) {
	leaf := fabrictest.FatTree(fabrictest.Options{}).Leaves[0]
	for _, attribute := range []mad.Attribute{mlnx.CounterGroupInfo{}, unreviewed{Port: 2}} {
		taker := newTaker(nil, Options{})
		for range 2 {
			taker.keep(leaf, question(leaf.Port(0), umad.ByLID(1), attribute, 0), umad.Reply{Data: []byte{1}}, nil)
		}
		if _, held := taker.capture.Get(leaf, replay.Key{Kind: attribute.Kind()}); held {
			t.Errorf("%T was kept", attribute)
		}
		if gaps := taker.trouble.Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].String(), "not saved") {
			t.Errorf("%T: gaps %v", attribute, gaps)
		}
	}
}

func TestAnAnswerLeadsToFurtherBlocks(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4})
	p := tree.Hosts[1].Port(1)
	tree.Put(p.Node, replay.KeyOf(p, mad.Kind{Class: mad.ClassCongestion, ID: mad.ClassPortInfoID}, 0, nil, 0), replay.Answer{})
	tree.Set(p, cc.Info{ControlTableCap: 4}, 0)
	for block := range uint32(4) {
		tree.Set(p, cc.TableBlock{TableHeader: cc.TableHeader{Limit: 2 * cc.EntriesPerBlock}}, block)
	}
	c, _ := take(t, tree, Options{Full: true})
	client := open(t, c)
	for block := range uint32(4) {
		_, err := umad.Get[cc.TableBlock](t.Context(), client, umad.ByLID(p.LID()), block)
		if errors.Is(err, umad.ErrNotCaptured) != (block == 3) {
			t.Errorf("block %d: %v", block, err)
		}
	}
}
