package perfquery_test

import (
	"fmt"
	"testing"

	"ibkit/perfquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// The agent accepts a Set, and clears nothing.
func TestClearWarnsOfWhatStays(t *testing.T) {
	a := &agent{basic: map[mad.PortNum]mad.PortCounters{1: {SymbolErrorCounter: 7, PortXmitData: 72, PortRcvData: 500_000}, 2: {}}}
	query := perfquery.Query{To: umad.ByLID(3), Ports: []mad.PortNum{1, 2}, Sum: true}
	for mask, want := range map[perfquery.Mask]string{
		perfquery.AllCounters: "[port 1: SymbolErrorCounter did not clear, and reads 7 port 1: PortRcvData did not clear, and reads 500000]",
		0x0ffe:                "[]",
	} {
		result, err := perfquery.Clear(t.Context(), a.client(), query, perfquery.Reset{Mask: mask})
		if got := fmt.Sprint(result.Warnings); got != want || err != nil {
			t.Errorf("mask %#x: %s, %v", mask, got, err)
		}
	}
}
