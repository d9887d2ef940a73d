package portid

import (
	"testing"

	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestOf(t *testing.T) {
	for want, to := range map[string]umad.Address{
		"Lid 3":                                 umad.ByLID(3),
		"Lid 3 Gid fe80::11":                    {LID: 3, GID: mad.MakeGID(mad.DefaultPrefix, 0x11)},
		"DR path slid 65535; dlid 65535; 0":     umad.ByPath(""),
		"DR path slid 65535; dlid 65535; 0,1":   umad.ByPath("\x01"),
		"Lid 3 DR path slid 5; dlid 65535; 0,1": umad.ByLID(3).Then(1),
	} {
		if got := Of(to, 5); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
