package physical_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// answering returns a client on whose fabric answer fills in each register, which starts as the request left it.
func answering(t *testing.T, answer func(id register.ID, data []byte) (mad.Status, int)) *umad.Client {
	const registerAt = 36
	var mu sync.Mutex
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		mu.Lock()
		defer mu.Unlock()
		h, _ := mad.Decode[mad.Header](p.MAD)
		status, length := answer(register.ID(h.Modifier), p.MAD[registerAt:])
		h.Method, h.Status = mad.MethodGetResponse, status
		mad.Patch(p.MAD, h)
		p.MAD = p.MAD[:length]
		return []umad.Packet{p}
	}), umad.LocalPort{State: mad.PortActive}, umad.Config{})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Replies are random, or repeat the given bytes, and one in cutOneIn is short.
func FuzzReplies(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed, uint8(seed*3), []byte{})
	}
	for _, fill := range []string{"\x00", "\xff", "\x1b[2J\n", "\x11\"<\x80"} {
		f.Add(uint64(0), uint8(0), []byte(fill))
	}
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4, Unrouted: true})
	f.Fuzz(func(t *testing.T, seed uint64, cutOneIn uint8, fill []byte) {
		random := rand.New(rand.NewPCG(seed, 0))
		client := answering(t, func(id register.ID, data []byte) (mad.Status, int) {
			local := data[1]
			for i := range data {
				data[i] = byte(random.Uint32())
				if len(fill) > 0 {
					data[i] = fill[i%len(fill)]
				}
			}
			if id == register.PLIB && local%2 == 0 {
				data[2], data[3] = 0, local/2
			}
			if cutOneIn > 0 && random.IntN(int(cutOneIn)) == 0 {
				return 0, mad.HeaderSize + random.IntN(mad.PacketSize-mad.HeaderSize)
			}
			return 0, mad.PacketSize
		})
		options := physical.Everything(tree.Fabric, fabric.Options{})
		options.Flags = true
		r, err := physical.Read(t.Context(), client, tree.Fabric, options)
		if err != nil {
			t.Fatal(err)
		}
		for p := range tree.Fabric.Ports() {
			var text strings.Builder
			_ = format.JSON{}.Write(&text, []any{r.Label(p), len(r.Twins(p)), r.Port(p), r.Node(p.Node)})
			// The encoder writes \u for whatever is not printable.
			escaped := strings.Contains(strings.ReplaceAll(text.String(), `\\`, ""), `\u`)
			if escaped || !json.Valid([]byte(text.String())) {
				t.Errorf("%s:\n%s", p, text.String())
			}
			if cutOneIn == 0 && p.Peer != nil && r.Port(p).Signal == nil {
				t.Errorf("%s was not read", p)
			}
		}
	})
}
