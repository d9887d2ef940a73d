package saquery_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"

	"ibkit/format"
	"ibkit/saquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func fetched[T saquery.Stored](t *testing.T, records ...T) saquery.Result[T] {
	t.Helper()
	client := cannedSA(records...)
	defer client.Close()
	result, err := saquery.Fetch(t.Context(), client, saquery.Query[T]{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func text[T saquery.Record](result saquery.Result[T], style saquery.Style) string {
	var out strings.Builder
	result.WriteText(&out, style)
	return out.String()
}

func TestUnknownFieldIsAnError(t *testing.T) {
	client := cannedSA[mad.LinkRecord]()
	defer client.Close()
	if _, err := saquery.Fetch(t.Context(), client, saquery.Query[mad.LinkRecord]{Match: []string{"LID"}}); err == nil {
		t.Error("a LinkRecord was matched by LID")
	}
}

func TestPKeyBlockInEitherByteOrder(t *testing.T) {
	for _, sent := range []uint16{0x0003, 0x0300} {
		result := fetched(t, mad.PKeyTableRecord{Block: sent})
		if got := text(result, saquery.Style{}); result.Records[0].Block != 3 || !strings.Contains(got, "Block......................3\n") {
			t.Errorf("%#04x: %s", sent, got)
		}
	}
}

func TestKeysAreHiddenUnlessAskedFor(t *testing.T) {
	const key = 0xfeedfacecafebeef
	checkHidden(t, fetched(t, mad.SMInfoRecord{SMInfo: mad.SMInfo{SMKey: key}}))
	checkHidden(t, fetched(t, mad.PortInfoRecord{PortInfo: mad.PortInfo{MKey: key}}))
	checkHidden(t, fetched(t, mad.ServiceRecord{Key: [16]byte{8: 0xfe, 0xed, 0xfa, 0xce}}))
	checkHidden(t, fetched(t, mad.InformInfoRecord{InformInfo: mad.InformInfo{QPN: 0xfeedfa}}))
}

func checkHidden[T saquery.Record](t *testing.T, result saquery.Result[T]) {
	t.Helper()
	for _, show := range []bool{false, true} {
		var document strings.Builder
		if err := (format.JSON{ShowKeys: show}).Write(&document, result); err != nil {
			t.Fatal(err)
		}
		for _, out := range []string{text(result, saquery.Style{ShowKeys: show}), document.String()} {
			if strings.Contains(strings.ToLower(out), "feedfa") != show {
				t.Errorf("with ShowKeys %t:\n%s", show, out)
			}
		}
	}
}

func TestTableTakesASwitchsCapabilitiesFromPort0(t *testing.T) {
	port := mad.PortInfo{PortState: mad.PortActive, LinkWidthActive: 2, LinkSpeedActive: 4, LinkSpeedExtActive: 8}
	table := fetched(t,
		mad.PortInfoRecord{LID: 1, PortInfo: mad.PortInfo{CapabilityMask: mad.CapExtendedSpeeds}}, mad.PortInfoRecord{LID: 1, Port: 1, PortInfo: port},
		mad.PortInfoRecord{LID: 2, PortInfo: mad.PortInfo{CapabilityMask: mad.CapSLMapping}}, mad.PortInfoRecord{LID: 2, Port: 1, PortInfo: port},
		mad.PortInfoRecord{LID: 3, Port: 1, PortInfo: port},
	).Table()
	speed := slices.Index(table.Header, "Speed")
	for row, want := range map[int]string{1: "NDR", 3: "QDR", 4: "NDR"} {
		if got := table.Rows[row][speed]; got != want {
			t.Errorf("row %d has speed %s, want %s", row, got, want)
		}
	}
}

// FuzzTable takes any bytes for a table of one type. Whatever is accepted must be safe to print.
func FuzzTable(f *testing.F) {
	checks := []func(*testing.T, *umad.Client){
		checkStored[mad.NodeRecord], checkStored[mad.PortInfoRecord], checkStored[mad.SLToVLTableRecord],
		checkStored[mad.PKeyTableRecord], checkStored[mad.VLArbitrationTableRecord], checkStored[mad.InformInfoRecord],
		checkStored[mad.LinkRecord], checkStored[mad.ServiceRecord], checkStored[mad.PathRecord], checkStored[mad.MCMemberRecord],
		checkStored[mad.LFTRecord], checkStored[mad.MFTRecord], checkStored[mad.GUIDInfoRecord], checkStored[mad.SwitchInfoRecord],
		checkStored[mad.SMInfoRecord], checkMembers, checkManagers,
	}
	for which := range uint8(len(checks)) {
		f.Add(which, uint8(23), bytes.Repeat([]byte("\x1b[2J\xff\x01"), 64))
		f.Add(which, uint8(1), make([]byte, 20))
		f.Add(which, uint8(0), []byte{})
	}
	f.Fuzz(func(t *testing.T, which, words uint8, table []byte) {
		const enough = 512 // more records take longer, and reach no more code
		client := rawSA(int(words), func(int) []byte { return table[:min(len(table), enough)] })
		defer client.Close()
		checks[int(which)%len(checks)](t, client)
	})
}

func checkMembers(t *testing.T, client *umad.Client) {
	members, _ := saquery.Members(t.Context(), client, nil)
	checkPrintable(t, members)
}

func checkManagers(t *testing.T, client *umad.Client) {
	managers, _ := saquery.Managers(t.Context(), client)
	checkPrintable(t, managers)
}

func checkStored[T saquery.Stored](t *testing.T, client *umad.Client) {
	result, _ := saquery.Fetch(t.Context(), client, saquery.Query[T]{})
	checkPrintable(t, result)
}

func checkPrintable[T saquery.Record](t *testing.T, result saquery.Result[T]) {
	var document bytes.Buffer
	if err := (format.JSON{}).Write(&document, result); err != nil || !json.Valid(document.Bytes()) {
		t.Errorf("%s: bad JSON: %v\n%s", result.Type, err, &document)
	}
	out := text(result, saquery.Style{})
	if strings.ContainsFunc(out, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }) {
		t.Errorf("%s: %q", result.Type, out)
	}
	table := result.Table()
	for _, row := range table.Rows {
		if len(row) != len(table.Header) || len(row) == 0 {
			t.Errorf("%s: the row %q is under %q", result.Type, row, table.Header)
		}
	}
}
