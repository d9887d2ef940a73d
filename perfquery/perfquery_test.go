package perfquery_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"ibkit/format"
	"ibkit/perfquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func query(ports ...mad.PortNum) perfquery.Query {
	return perfquery.Query{To: umad.ByLID(3), Ports: ports}
}

func connect(t *testing.T, a *agent) *umad.Client {
	client := a.client()
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestQP1DroppedIsItsOwnCounter(t *testing.T) {
	a := &agent{caps: mad.PerfQP1Dropped, basic: map[mad.PortNum]mad.PortCounters{1: {QP1Dropped: 3, VL15Dropped: 4, PortXmitWait: 5}}}
	result, err := perfquery.Read(t.Context(), connect(t, a), query(1))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	result.WriteText(&text)
	wantIn(t, text.String(), "QP1Dropped:......................3\n", "VL15Dropped:.....................4\n", "PortXmitWait:....................0\n")
}

func TestAPortThatCannotBeReadIsNotCleared(t *testing.T) {
	a := &agent{basic: map[mad.PortNum]mad.PortCounters{2: {}}}
	result, err := perfquery.Clear(t.Context(), connect(t, a), query(1, 2), perfquery.Reset{Mask: perfquery.AllCounters, ReadFirst: true})
	if !errors.Is(err, umad.ErrIncomplete) || !slices.Equal(a.sets, []mad.PortNum{2}) || result.Ports[0].Cleared != nil || result.Ports[1].Cleared.Mask != 0xffff {
		t.Errorf("cleared %v: %+v, %v", a.sets, result, err)
	}
}

func TestTheZeroResetClearsNothing(t *testing.T) {
	a := new(agent)
	if _, err := perfquery.Clear(t.Context(), connect(t, a), query(1), perfquery.Reset{}); err == nil || len(a.sets) > 0 {
		t.Errorf("cleared %v: %v", a.sets, err)
	}
}

func TestAnotherSubnet(t *testing.T) {
	a, q := &agent{basic: map[mad.PortNum]mad.PortCounters{1: {}}}, query(1)
	q.To.GID = mad.MakeGID(mad.DefaultPrefix+1, 9)
	client := connect(t, a)
	if _, err := perfquery.Read(t.Context(), client, q); err != nil || !slices.Equal(a.gids, []mad.GID{q.To.GID, q.To.GID}) {
		t.Errorf("sent to %v: %v", a.gids, err)
	}
	q.Ports = nil
	if _, err := perfquery.Read(t.Context(), client, q); err == nil || !strings.Contains(err.Error(), "another subnet") {
		t.Errorf("the router's ports were taken for the node's: %v", err)
	}
}

func TestTableMarksWhatIsNotKnown(t *testing.T) {
	a := &agent{basic: map[mad.PortNum]mad.PortCounters{1: {LinkDownedCounter: 255, PortRcvData: 8}}}
	result, _ := perfquery.Read(t.Context(), connect(t, a), query(1, 2))
	table := result.Table(false)
	want := [][]string{{"Port", "LinkDownedCounter", "PortXmitData", "PortRcvData"}, {"1", ">=255", "0", "8"}, {"2", "-", "-", "-"}}
	if got := append([][]string{table.Header}, table.Rows...); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParsePorts(t *testing.T) {
	for text, want := range map[string][]mad.PortNum{
		"0": {0}, "255": {255}, "0x10,010": {16, 8}, "4,1-3,2,": {4, 1, 2, 3}, "3-3": {3}, "253-254": {253, 254},
		"": nil, ",": nil, "-1": nil, "1-": nil, "2-1": nil, "1,255": nil, "256": nil, "1-2-3": nil, "1,,2": nil, "1x": nil,
	} {
		if got, err := perfquery.ParsePorts(text); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
}

func FuzzParsePorts(f *testing.F) {
	f.Add("1,4,9-12")
	f.Add("0-254,0x10,")
	f.Fuzz(func(t *testing.T, text string) {
		ports, err := perfquery.ParsePorts(text)
		if distinct := slices.Compact(slices.Sorted(slices.Values(ports))); len(distinct) != len(ports) || (err == nil) != (len(ports) > 0) {
			t.Errorf("got %v, %v", ports, err)
		}
	})
}

func FuzzReplies(f *testing.F) {
	for a := range perfquery.SamplesControl + 2 {
		f.Add(uint8(a), []byte("\x01\x01\x42\x04\xff\xff\xff\xff\xff\xff"))
	}
	f.Fuzz(func(t *testing.T, attribute uint8, noise []byte) {
		q := perfquery.Query{To: umad.ByLID(3), Attribute: perfquery.Attribute(attribute), Sum: true}
		result, err := perfquery.Read(t.Context(), connect(t, &agent{noise: noise}), q)
		if err == nil && len(result.Ports) == 0 {
			t.Error("neither a result nor an error")
		}
		result.WriteText(io.Discard)
		if err := errors.Join(result.Table(true).Write(io.Discard), format.JSON{}.Write(io.Discard, result)); err != nil {
			t.Error(err)
		}
	})
}
