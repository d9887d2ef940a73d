package ibsim

import (
	"bytes"
	"encoding/hex"
	"testing"

	"ibkit/umad/mad"
)

func TestFrame(t *testing.T) {
	for want, d := range map[string]Datagram{
		"0011000000000000" + "0000000100000001" + "0000000000000000" + "0000000000000100" + "0104": {LID: 0x11, QP: 1, MAD: []byte{1, 4}},
		"ffff0000ffff0000" + "0000000000000000" + "0000000000000000" + "0000000000000100" + "0181": {LID: mad.PermissiveLID, MAD: []byte{1, 0x81}},
	} {
		if frame := d.frame(); len(frame) != 288 || hex.EncodeToString(frame[:34]) != want {
			t.Errorf("%+v is framed as %x", d, frame)
		}
	}
}

func TestUnframe(t *testing.T) {
	message, _ := hex.DecodeString("0005000000110000" + "0000000100000001" + "0000006e00000000" + "0000000000000002" + "0104ff")
	if d, whole := unframe(message); !whole || d.LID != 0x11 || d.QP != 1 || !d.Dropped || !bytes.Equal(d.MAD, []byte{1, 4}) {
		t.Errorf("got %+v, %v", d, whole)
	}
}

func FuzzUnframe(f *testing.F) {
	f.Add(Datagram{LID: 1}.frame())
	f.Add(bytes.Repeat([]byte{0xff}, envelopeSize))
	f.Add([]byte{1})
	f.Fuzz(func(t *testing.T, message []byte) {
		d, whole := unframe(message)
		if whole != (len(message) >= envelopeSize) || whole && !bytes.HasPrefix(message[envelopeSize:], d.MAD) {
			t.Errorf("%x gave %+v, %v", message, d, whole)
		}
	})
}

func TestOnlyItsOwnClassesReachASubnetManager(t *testing.T) {
	const mellanox, ibping = 0x0a, 0x32
	for class, reaches := range map[mad.Class]bool{
		mad.ClassSA: true, ibping: true, mellanox: false, mad.ClassCongestion: false, mad.ClassPerformance: false,
	} {
		e, _ := mad.Decode[envelope](Datagram{LID: 1, QP: 1, MAD: mad.Encode(&mad.Header{Class: class})}.frame())
		if (e.DQP == 1) != reaches {
			t.Errorf("class %#x goes to QP %d", class, e.DQP)
		}
		e.SQP = e.DQP // as the simulator replies
		if d, _ := unframe(mad.Encode(&e)); d.QP != 1 {
			t.Errorf("class %#x is answered from QP %d", class, d.QP)
		}
	}
}
