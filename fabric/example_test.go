package fabric_test

import (
	"context"
	"fmt"
	"log"

	"ibkit/fabric"
)

func Example() {
	client := fatTree(1, 1, 2).open() // on a real fabric: umad.Open(umad.DefaultHost(), umad.Config{})
	f, err := fabric.Discover(context.Background(), client, fabric.DiscoverOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	for a, b := range f.Links() {
		fmt.Printf("%s[%d] - %s[%d]\n", a.Node.Name(), a.Number, b.Node.Name(), b.Number)
	}
	for _, gap := range f.Gaps {
		fmt.Println("not read:", gap)
	}
	// Output:
	// n1[1] - n4[1]
	// n2[1] - n4[2]
	// n3[1] - n4[3]
}
