package devinfo_test

import (
	"context"
	"fmt"

	"ibkit/devinfo"
	"ibkit/internal/hosttest"
)

func ExampleRead() {
	host := hosttest.Mixed() // on a real machine, umad.DefaultHost()
	result, err := devinfo.Read(context.Background(), host, devinfo.Query{Device: "irdma0"})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, device := range result.Devices {
		fmt.Println(device.Name, device.NodeType, "has limits:", device.Attributes != nil)
	}
	// Output: irdma0 RNIC has limits: false
}
