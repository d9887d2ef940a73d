package saquery

import (
	"fmt"
	"slices"
	"strings"

	"ibkit/umad/mad"
)

// The classic text of the records that hold one block of a node's table.

const (
	blockColumn = 27
	barsPerLine = 16
)

// bars returns numbers as " 0| 1|".
func bars(values []uint8) string {
	var text strings.Builder
	for _, value := range values {
		fmt.Fprintf(&text, "%2d|", value)
	}
	return text.String()
}

func (d *dump) slToVL(r *mad.SLToVLTableRecord) {
	d.title("SL2VLTableRecord dump:", blockColumn)
	d.line("LID", r.LID)
	d.line("InPort", r.InPort)
	d.line("OutPort", r.OutPort)
	d.printf("SL: 0| 1| 2| 3| 4| 5| 6| 7| 8| 9|10|11|12|13|14|15|")
	d.printf("VL:%s", bars(r.Table.VLs[:]))
}

func (d *dump) vlArbitration(r *mad.VLArbitrationTableRecord) {
	d.title("VLArbTableRecord dump:", blockColumn)
	d.line("LID", r.LID)
	d.line("Port", r.Port)
	d.line("Block", r.Block)
	// Each lane is shown with the reserved bits that share its byte.
	table := d.bytes(r)[mad.FieldNamed(r, "Table.Entries").Offset/8:]
	for entries := range slices.Chunk(table, 2*barsPerLine) {
		var lanes, weights [barsPerLine]uint8
		for i := range barsPerLine {
			lanes[i], weights[i] = entries[2*i], entries[2*i+1]
		}
		d.printf("VL    :%s", bars(lanes[:]))
		d.printf("Weight:%s", bars(weights[:]))
	}
}

func (d *dump) pKeys(r *mad.PKeyTableRecord) {
	d.title("PKeyTableRecord dump:", blockColumn)
	d.line("LID", r.LID)
	d.line("Port", r.Port)
	d.line("Block", r.Block)
	d.printf("PKey Table:")
	for keys := range slices.Chunk(r.Table.PKeys[:], 8) {
		d.printf("%s", list(keys, func(_ int, key mad.PKey) string { return key.String() }))
	}
	fmt.Fprintln(d.w)
}

func (d *dump) guids(r *mad.GUIDInfoRecord) {
	d.title("GUIDInfo Record dump:", blockColumn)
	d.line("LID", r.LID)
	d.line("Block", r.Block)
	for i, guid := range r.GUIDInfo.GUIDs {
		d.line(fmt.Sprint("GUID ", i), guid)
	}
}

func (d *dump) linearForwarding(r *mad.LFTRecord) {
	d.title("LFT Record dump:", blockColumn)
	d.line("LID", r.LID)
	d.line("Block", r.Block)
	d.printf("LFT:")
	d.printf("LID\tPort Number")
	for i, port := range r.Table.Ports {
		d.printf("%d\t%d", firstLID(r)+i, port)
	}
	fmt.Fprintln(d.w)
}

func (d *dump) multicastForwarding(r *mad.MFTRecord) {
	d.title("MFT Record dump:", blockColumn)
	d.line("LID", r.LID)
	d.line("Position", r.Position)
	d.line("Block", r.Block)
	d.printf("MFT:")
	d.printf("MLID\tPort Mask")
	for i, mask := range r.Table.PortMasks {
		d.printf("0x%04x\t0x%04x", firstMLID(r)+i, mask)
	}
	fmt.Fprintln(d.w)
}

func firstLID(r *mad.LFTRecord) int { return int(r.Block) * len(r.Table.Ports) }

func firstMLID(r *mad.MFTRecord) int {
	return int(mad.MinMulticastLID) + int(r.Block)*len(r.Table.PortMasks)
}

// list joins with spaces what spell makes of each value, leaving out those that it makes empty.
func list[T any](values []T, spell func(index int, value T) string) string {
	var words []string
	for i, value := range values {
		if word := spell(i, value); word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
