package verbs

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"syscall"
	"testing"
	"testing/fstest"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// oldKernel has neither the extended command nor the ioctl, and refuses the first few contexts.
type oldKernel struct {
	refusals int
	offered  []string // the driver data of each GET_CONTEXT
	adopted  []uint32
}

func (k *oldKernel) write(c command) error {
	switch c.number {
	case commandGetContext:
		if k.offered = append(k.offered, hex.EncodeToString(c.driverRequest)); len(k.offered) <= k.refusals || len(c.driverReply) < 256 {
			return syscall.EINVAL
		}
		copy(c.reply, pack(contextReply{AsyncFD: 9, CompletionVectors: 4}))
	case commandQueryDevice:
		copy(c.reply, pack(deviceReply{Firmware: 2<<32 | 11<<16 | 5, Limits: Limits{MaxQP: 77}, ClockKHz: 1}))
	case commandQueryPort:
		if c.request[0] != 1 {
			return syscall.EIO
		}
		copy(c.reply, pack(portReply{State: mad.PortActive, Width: mad.Width4x, Speed: 128, Flags: IPBasedGIDsFlag | mad.CapIsSM}))
	default:
		return syscall.EOPNOTSUPP
	}
	return nil
}

func (k *oldKernel) invoke(uint32, uint16, ...argument) error { return syscall.ENOTTY }
func (k *oldKernel) adopt(fd uint32)                          { k.adopted = append(k.adopted, fd) }
func (k *oldKernel) close()                                   {}

func TestDriverData(t *testing.T) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		t.Skip("the expected bytes are little-endian")
	}
	// The first of each is the struct of the driver's header in Linux 6.12, as a C compiler lays it out.
	const mlx5 = "1000000004000000000000000000000001000000000000000300000000000000"
	for module, want := range map[string][]string{
		"mlx5_core": {mlx5, mlx5[:48], mlx5[:32]},
		"ice":       {"00000000050000000900000000000000", "00000000040000000900000000000000"},
		"efa":       {"0300000000000000"},
		"new":       {"", "0000000000000000"},
	} {
		kernel := &oldKernel{refusals: 9}
		if _, err := interrogate(kernel, driverOfModule(module), nil); !errors.Is(err, syscall.EINVAL) || !slices.Equal(kernel.offered, want) {
			t.Errorf("%s: offered %q, %v; want %q", module, kernel.offered, err, want)
		}
	}
}

func TestOldKernel(t *testing.T) {
	kernel := &oldKernel{refusals: 2}
	replies, err := interrogate(kernel, driverWithID(driverMLX5), []sysfs.Port{{Number: 1}, {Number: 2}, {Number: 257}})
	if err != nil || !slices.Equal(kernel.adopted, []uint32{9}) {
		t.Fatalf("adopted %v, %v", kernel.adopted, err)
	}
	d, err := replies.Decode()
	if err != nil || d.Firmware != "2.11.0005" || d.MaxQP != 77 || d.CompletionVectors != 4 || d.CoreClockKHz != 0 || d.CompletionCounter != nil {
		t.Errorf("got %+v, %v", d, err)
	}
	if p := d.Port(1); p.Rate.Gbps != 400 || *p.CapabilityMask != mad.CapIsSM || !p.IPBasedGIDs || p.CapabilityMask2 != nil || p.EffectiveGbps != nil {
		t.Errorf("port 1: %+v", p)
	}
	if d.Port(2).Err == nil || d.Port(257).Err == nil { // the command would take 257 for 1
		t.Errorf("ports: %+v", d.Ports)
	}
}

func TestDecodeTrustsOnlyTheStatedLength(t *testing.T) {
	reply, err := binary.Append(nil, binary.BigEndian, deviceReply{Length: 224, ClockKHz: 156250, DeviceMemory: 1})
	if err != nil {
		t.Fatal(err)
	}
	d, err := Replies{BigEndian: true, Context: make([]byte, contextSize), Device: reply}.Decode()
	if err != nil || d.CoreClockKHz != 156250 || d.DeviceMemoryBytes != 0 {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestRecordingSurvivesJSON(t *testing.T) {
	replies, _ := interrogate(new(oldKernel), driver{}, []sysfs.Port{{Number: 1}, {Number: 2}})
	l := newLedger(fstest.MapFS{})
	l.add(resourceKinds[1], listener())
	live := Recording{[]Link{{Index: 3, Name: "d"}}, map[string]Replies{"d": replies}, map[string]Resources{"d": l.holdings}}
	var recorded, restored Recording
	source := recorded.Record(live)
	_, _ = source.Links()
	_, _ = source.Uverbs("d")
	_, _ = source.Resources("d")
	if _, err := source.Uverbs("other"); !errors.Is(err, fault.NotCaptured) {
		t.Errorf("another device: %v", err)
	}
	text, _ := json.Marshal(recorded)
	if err := json.Unmarshal(text, &restored); err != nil || !reflect.DeepEqual(restored, live) {
		t.Errorf("got %+v, %v; want %+v", restored, err, live)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(pack(deviceReply{Length: 1 << 31}), pack(portReply{ExtendedSpeed: 256}))
	f.Add([]byte{}, []byte{1})
	f.Fuzz(func(t *testing.T, device, port []byte) {
		r := Replies{Driver: driverMLX5, Context: device, Device: device, DriverData: port, Counters: port, Ports: []PortReplies{{Port: port, Speed: port}}}
		if _, err := r.Decode(); (err != nil) != (len(device) < deviceSize) {
			t.Errorf("%d bytes: %v", len(device), err)
		}
	})
}

func ExampleQuery() {
	// On a real host, the source is verbs.Kernel{Sysfs: sysfs.System()}.
	reply := make([]byte, 176)
	binary.LittleEndian.PutUint32(reply[52:], 131072)
	source := Recording{RepliesByDevice: map[string]Replies{"mlx5_0": {Context: make([]byte, 8), Device: reply}}}

	device, err := Query(source, "mlx5_0")
	fmt.Println(device.MaxQP, err)
	// Output: 131072 <nil>
}
