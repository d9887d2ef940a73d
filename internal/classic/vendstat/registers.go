package vendstat

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// ParseRead reads "ADDRESS[,MASK]", in hex.
func ParseRead(text string) (mlnx.ConfigWord, error) {
	r := mlnx.ConfigWord{Mask: math.MaxUint32}
	err := parseWords(text, "ADDRESS[,MASK]", &r.Address, &r.Mask)
	return r, err
}

// ParseWrite reads "ADDRESS,VALUE[,MASK]", in hex.
func ParseWrite(text string) (mlnx.ConfigWord, error) {
	r := mlnx.ConfigWord{Mask: math.MaxUint32}
	err := parseWords(text, "ADDRESS,VALUE[,MASK]", &r.Address, &r.Data, &r.Mask)
	return r, err
}

// parseWords reads a list of hex numbers, the last of which may be left out.
func parseWords(text, form string, words ...*uint32) error {
	malformed := fault.New(fault.Usage, "%q is not %s", text, form).Advise("write each as a 32-bit number in hex")
	parts := strings.Split(strings.ToLower(text), ",")
	if len(parts) < len(words)-1 || len(parts) > len(words) {
		return malformed
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(part), "0x"), 16, 32)
		if err != nil {
			return malformed
		}
		*words[i] = uint32(n)
	}
	return nil
}

// ReadRegisters returns up to mlnx.MaxConfigWords registers with their data.
func ReadRegisters(ctx context.Context, client *umad.Client, to umad.Address, registers []mlnx.ConfigWord) ([]mlnx.ConfigWord, error) {
	return access(ctx, client, to, registers, umad.NewRequest)
}

// WriteRegisters writes up to mlnx.MaxConfigWords registers, and returns the chip's answer.
func WriteRegisters(ctx context.Context, client *umad.Client, to umad.Address, registers []mlnx.ConfigWord) ([]mlnx.ConfigWord, error) {
	return access(ctx, client, to, registers, umad.NewSet)
}

func access(ctx context.Context, client *umad.Client, to umad.Address, registers []mlnx.ConfigWord,
	request func(umad.Address, mad.Attribute, uint32) umad.Request,
) ([]mlnx.ConfigWord, error) {
	const recordMode, countShift = 2 << 22, 16
	if len(registers) == 0 {
		return nil, nil
	}
	var space mlnx.ConfigSpace
	count := copy(space.Words[:], registers)
	space, err := call[mlnx.ConfigSpace](ctx, client, request(to, space, uint32(recordMode|count<<countShift)))
	if err != nil {
		return nil, err
	}
	return space.Words[:count], nil
}

func writeRegister(w io.Writer, r mlnx.ConfigWord) {
	fmt.Fprintf(w, "Config space record at %#x: %#x\n", r.Address, r.Data&r.Mask)
}

// XmitWait is the time that a port of an InfiniScale III has spent waiting to send.
type XmitWait struct {
	// Port is the number of the port.
	Port mad.PortNum
	// Address is the address of the counter's register.
	Address uint32
	// PortXmitWait is the number of ticks in which the port waited to send.
	PortXmitWait mad.Counter
}

// ReadXmitWaits reads the registers in which an InfiniScale III, and no other chip, keeps PortXmitWait.
func ReadXmitWaits(ctx context.Context, client *umad.Client, to umad.Address, g *mlnx.General) ([]XmitWait, error) {
	const infiniScale3, base, stride, perRequest = 0xb924, 0x10013c, 1 << 12, 16
	// The port that the classic tool gives for each register. It has 4 twice, and no 20.
	ports := []mad.PortNum{4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 24, 1, 2, 3, 4}
	if g.DeviceID != infiniScale3 {
		return nil, fault.New(fault.Unsupported, "-w is for InfiniScale III, and %s is device %#x", to, g.DeviceID).
			Advise("perfquery shows PortXmitWait on later chips")
	}
	registers := make([]mlnx.ConfigWord, len(ports))
	for i := range registers {
		registers[i].Address = uint32(base + (i+1)*stride)
	}
	var waits []XmitWait
	for asked := range slices.Chunk(registers, perRequest) {
		read, err := ReadRegisters(ctx, client, to, asked)
		if err != nil {
			return waits, err
		}
		for i, r := range read {
			waits = append(waits, XmitWait{ports[len(waits)], asked[i].Address, mad.Counter{Value: uint64(r.Data), Bits: 32}})
		}
	}
	return waits, nil
}
