package joblog

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	ucxRetry = "[n01:77   :0:77] ib_mlx5_log.c:179  Transport retry count exceeded on mlx5_3:1/IB (synd 0x15 vend 0x81 hw_synd 0/0)\n"
	ucxRC    = "[n01:77   :0:77] ib_mlx5_log.c:179  RC QP 0x2a wqe[0]: SEND s-- [inl len 10] [rqpn 0x1b dlid=206 sl=0 port=1]\n"
	ncclHead = "n01:77:90 [2] transport/net_ib.cc:1698 NCCL WARN NET/IB: Got completion from peer 192.0.2.7<4811> with "
	nccl222  = ncclHead + "status=12 opcode=0 len=0 vendor err 129 (Recv) hca mlx5_3\n"
)

var (
	fromUCX  = Failure{Reporter: End{Host: "n01", Adapter: "mlx5_3", Port: 1}, Peer: End{LID: 206}}
	fromNCCL = Failure{Reporter: End{Host: "n01", Adapter: "mlx5_3"}, Peer: End{Host: "192.0.2.7"}}
)

func read(t *testing.T, text string) *Log {
	t.Helper()
	l := new(Log)
	if err := l.Read(t.Context(), strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestForms(t *testing.T) {
	other := strings.NewReplacer("n01", "n02", "206", "9")
	for text, want := range map[string][]Failure{
		ucxRetry + ucxRC: {fromUCX},
		ucxRetry + "[n01:77:0:77] DCI QP 0x2a wqe[0]: SEND s-- [dc_key 0x1 rlid 206]\n": {fromUCX},
		ucxRetry + other.Replace(ucxRetry+ucxRC) + ucxRC: {
			{Reporter: End{Host: "n02", Adapter: "mlx5_3", Port: 1}, Peer: End{LID: 9}}, fromUCX,
		},
		ucxRetry + ucxRC[:strings.Index(ucxRC, "6 sl")]:                                                  {{Reporter: fromUCX.Reporter}},
		"[12:30:45] [1,3]<stderr>:" + ucxRetry + "3: " + ucxRC:                                           {fromUCX},
		ncclHead + "error 12, opcode 0, len 0, vendor err 129":                                           {{Reporter: End{Host: "n01"}, Peer: fromNCCL.Peer}},
		"2026-01-02T12:30:45 [pod] [rank3]:" + nccl222 + nccl222:                                         {fromNCCL},
		ncclHead + "status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) vendor_err=129 hca mlx5_3\r\n": {fromNCCL},
		"\x1b[31m" + strings.Replace(nccl222, "from", "\x1b[1mfrom\x1b[0m", 1):                           {fromNCCL},
		ncclHead + "status=12 (Recv) localGid fe80::2:c903:0:11 remoteGidsfe80::2:c903:0:21 hca mlx5_3": {{
			Reporter: End{Host: "n01", Adapter: "mlx5_3", GUID: 0x0002c90300000011}, Peer: End{Host: "192.0.2.7", GUID: 0x0002c90300000021},
		}},
		ncclHead + "status=12 localGid ::ffff:192.0.2.1 remoteGids::ffff:192.0.2.7 hca mlx5_3": {
			{Reporter: fromNCCL.Reporter, Peer: fromNCCL.Peer, Ethernet: true},
		},
		"step 12 loss 0.5\n": nil,
	} {
		if got := read(t, text).Failures; !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\ngot  %+v\nwant %+v", text, got, want)
		}
	}
}

func TestErrorsThatAreNotTheFabrics(t *testing.T) {
	flushed := strings.Replace(ucxRetry, "0x15", "0x5", 1) + ucxRC
	l := read(t, flushed+ncclHead+"status=5 opcode=0\n"+ncclHead+"error 4, opcode 0\n"+ncclHead+"status=IBV_WC_REM_ACCESS_ERR(10)\n")
	if len(l.Failures) != 0 || l.FollowOn != 2 || l.Other != 2 {
		t.Errorf("got %+v", l)
	}
}

func TestErrorAnywhereInALongLine(t *testing.T) {
	message := " " + strings.TrimSpace(nccl222) + " "
	for _, at := range []int{0, blockSize - 2*reach - 80, blockSize - reach - 80, blockSize - 80, 2 * blockSize} {
		l := read(t, strings.Repeat("\x00", at)+message+strings.Repeat("\xff", blockSize))
		if len(l.Failures) != 1 || l.Lines[fromNCCL] != 1 {
			t.Errorf("at %d: got %+v", at, l.Lines)
		}
	}
}

// FuzzRead also holds that the result does not depend on how the bytes arrive.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{ucxRetry + ucxRC, nccl222 + nccl222, "\x1b[ wqe[(synd 0x15ompletion from peer \r"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, inBytes := read(t, string(data)), new(Log)
		if err := inBytes.Read(t.Context(), iotest.OneByteReader(bytes.NewReader(data))); err != nil {
			t.Fatal(err)
		}
		if !bytes.ContainsAny(data, "\x1a\x1b") && !reflect.DeepEqual(whole.Lines, inBytes.Lines) {
			t.Errorf("whole: %+v\nin bytes: %+v", whole.Lines, inBytes.Lines)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	progress := "n01:77:90 [2] \x1b[32mINFO\x1b[0m step 4200 of the run (rank 12): loss 2.7183, 1,024 tokens a second from one device\n"
	log := strings.Repeat(strings.Repeat(progress, 100)+nccl222, 1000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if err := new(Log).Read(b.Context(), strings.NewReader(log)); err != nil {
			b.Fatal(err)
		}
	}
}
