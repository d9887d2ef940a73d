package mad

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"ibkit/internal/fault"
)

var attributes = []Attribute{
	NodeDescription{}, NodeInfo{}, SwitchInfo{}, GUIDInfo{}, PKeyTable{}, SLToVLTable{}, VLArbitrationTable{},
	LinearForwardingTable{}, MulticastForwardingTable{}, SMInfo{}, PortInfo{}, PortInfoExtended{}, MlnxExtPortInfo{},

	NodeRecord{}, PathRecord{}, MCMemberRecord{}, LinkRecord{}, ServiceRecord{}, InformInfoRecord{}, PortInfoRecord{},
	SLToVLTableRecord{}, SwitchInfoRecord{}, LFTRecord{}, MFTRecord{}, SMInfoRecord{}, GUIDInfoRecord{}, PKeyTableRecord{},
	VLArbitrationTableRecord{},

	PortCounters{}, PortCountersExtended{}, PortRcvErrorDetails{}, PortXmitDiscardDetails{}, PortOpRcvCounters{},
	PortFlowCtlCounters{}, PortVLOpPackets{}, PortVLOpData{}, PortVLXmitFlowCtlUpdateErrors{}, PortVLXmitWaitCounters{},
	SwPortVLCongestion{}, PortRcvConCtrl{}, PortSLRcvFECN{}, PortSLRcvBECN{}, PortXmitConCtrl{}, PortVLXmitTimeCong{},
	PortXmitDataSL{}, PortRcvDataSL{}, PortExtendedSpeedsCounters{}, PortReedSolomonCounters{}, PortSamplesControl{},
}

func TestEveryAttributeIsListed(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	declared := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`(?m)^func \((\w+)\) Kind\(\)`).FindAllSubmatch(source, -1) {
			if declared++; !slices.ContainsFunc(attributes, func(a Attribute) bool { return NameOf(a) == string(m[1]) }) {
				t.Errorf("add %s to the attributes that are tested", m[1])
			}
		}
	}
	if declared != len(attributes) {
		t.Errorf("found %d declarations for %d attributes", declared, len(attributes))
	}
}

func TestFieldsFitAndDoNotOverlap(t *testing.T) {
	for _, a := range attributes {
		if room := len(a.Kind().Class.Payload(make([]byte, PacketSize))); Size(a) > room {
			t.Errorf("%s takes %d bytes of %d", NameOf(a), Size(a), room)
		}
		fields := Fields(a)
		slices.SortFunc(fields, func(a, b Field) int { return a.Offset - b.Offset })
		for i := 1; i < len(fields); i++ {
			if before := fields[i-1]; before.Offset+before.Bits > fields[i].Offset {
				t.Errorf("%s: %s overlaps %s", NameOf(a), before.Name, fields[i].Name)
			}
		}
	}
}

// roundTrip checks that patching what was decoded changes nothing, and that encoding keeps every field.
func roundTrip(t *testing.T, a Attribute, data []byte) {
	t.Helper()
	fresh := func() any { return reflect.New(reflect.TypeOf(a)).Interface() }
	first, second := fresh(), fresh()
	if err := Unmarshal(data, first); err != nil {
		if len(data) >= Size(a) || !errors.Is(err, fault.BadReply) {
			t.Fatalf("%s from %d bytes: %v", NameOf(a), len(data), err)
		}
		return
	}
	patched := slices.Clone(data)
	if Patch(patched, first); !bytes.Equal(patched, data) {
		t.Fatalf("%s: patching gave\n%x, not\n%x", NameOf(a), patched, data)
	}
	if err := Unmarshal(Encode(first), second); err != nil || !reflect.DeepEqual(first, second) {
		t.Fatalf("%s: %+v came back as %+v, %v", NameOf(a), first, second, err)
	}
}

func TestRandomBytesRoundTrip(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, a := range attributes {
		for range 50 {
			data := make([]byte, Size(a))
			_, _ = random.Read(data) // never fails
			roundTrip(t, a, data)
			roundTrip(t, a, data[1:])
		}
	}
}

func FuzzAttributes(f *testing.F) {
	f.Add(uint8(10), bytes.Repeat([]byte{0xa5}, 64))
	f.Add(uint8(13), bytes.Repeat([]byte{0xff}, 200))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		roundTrip(t, attributes[int(which)%len(attributes)], data)
	})
}

func TestBitsCountFromTheTop(t *testing.T) {
	type layout struct {
		Flag   bool     `mad:"0,1"`
		Across uint16   `mad:"5,9"`
		Pairs  [3]uint8 `mad:"16,6"`
		Wide   uint64   `mad:"28,64"`
	}
	value := layout{true, 0x155, [3]uint8{3, 0, 1}, 0x0123456789abcdef}
	want := []byte{0x85, 0x54, 0xc4, 0x00, 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde, 0xf0}
	if got := Encode(value); !bytes.Equal(got, want) {
		t.Errorf("encoded %x, want %x", got, want)
	}
	if got, err := Decode[layout](want); got != value || err != nil {
		t.Errorf("decoded %+v, %v", got, err)
	}
}

func TestRedactClearsKeysAlone(t *testing.T) {
	data := Encode(SMInfo{GUID: 1, SMKey: ^Key(0), ActivityCount: 2})
	Redact(data, SMInfo{})
	if got, _ := Decode[SMInfo](data); got != (SMInfo{GUID: 1, ActivityCount: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestReadHeaderAndWriteHeaderAgreeWithTheTags(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{})
	for range 100 {
		packet, got := make([]byte, HeaderSize), make([]byte, HeaderSize)
		_, _ = noise.Read(packet)
		_, _ = noise.Read(got)
		want := slices.Clone(got)
		h, whole := ReadHeader(packet)
		if tagged, _ := Decode[Header](packet); !whole || h != tagged {
			t.Fatalf("read %+v, want %+v", h, tagged)
		}
		WriteHeader(got, h)
		Patch(want, &h)
		if !bytes.Equal(got, want) {
			t.Fatalf("wrote %x, want %x", got, want)
		}
	}
	if _, whole := ReadHeader(make([]byte, HeaderSize-1)); whole {
		t.Error("a short packet has a header")
	}
}
