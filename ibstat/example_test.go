package ibstat_test

import (
	"context"
	"fmt"

	"ibkit/ibstat"
	"ibkit/internal/hosttest"
)

func ExampleRead() {
	host := hosttest.Mixed() // on a real machine, umad.DefaultHost()
	result, err := ibstat.Read(context.Background(), host, ibstat.Query{Device: "mlx4_0"})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, port := range result.Devices[0].Ports {
		if rate := port.ActiveRate(); rate != nil {
			fmt.Println(port.Number, rate.Link())
		}
	}
	// Output: 1 4x FDR10
}
