package mad_test

import (
	"fmt"

	"ibkit/umad/mad"
)

func ExampleDecode() {
	data := make([]byte, mad.SMPDataSize)
	data[22], data[31], data[32], data[62] = 0x40, 0x02, 0x04, 0x80
	port, _ := mad.Decode[mad.PortInfo](data)
	link := mad.LinkOf(&port, &port, nil)
	fmt.Println(port.PortState, link.Width, link.Speed, link.NominalGbps())
	// Output: Active 4x NDR 400
}

func ExampleParsePath() {
	path, _ := mad.ParsePath("0,1,13")
	fmt.Println(path.Then(200))
	_, err := mad.ParsePath("0,1,300")
	fmt.Println(err)
	// Output:
	// 0,1,13,200
	// "300" in the directed route "0,1,300" is not a port from 0 to 255
}
