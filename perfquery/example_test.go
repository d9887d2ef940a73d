package perfquery_test

import (
	"context"
	"fmt"

	"ibkit/perfquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func ExampleRead() {
	// On a real host: client, err := umad.Open(umad.DefaultHost(), umad.Config{})
	client := (&agent{basic: map[mad.PortNum]mad.PortCounters{
		1: {SymbolErrorCounter: 7},
		2: {SymbolErrorCounter: 65535},
	}}).client()
	defer client.Close()

	result, err := perfquery.Read(context.Background(), client, perfquery.Query{To: umad.ByLID(3), Ports: []mad.PortNum{1, 2}})
	if err != nil {
		fmt.Println(err)
	}
	for _, port := range result.Ports {
		if c := port.Counters.Named("SymbolErrorCounter"); c != nil {
			fmt.Println("port", port.Number, "has", c.Value, "symbol errors; saturated:", c.Saturated())
		}
	}
	// Output:
	// port 1 has 7 symbol errors; saturated: false
	// port 2 has 65535 symbol errors; saturated: true
}
