package saquery_test

import (
	"context"
	"fmt"
	"os"

	"ibkit/saquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// cannedSA stands in for umad.Open(umad.DefaultHost(), umad.Config{}). Its SA answers every query with
// the same records.
func cannedSA[T mad.Attribute](records ...T) *umad.Client {
	return rawSA((mad.Size(new(T))+7)/8, func(stride int) (table []byte) {
		for _, record := range records {
			table = append(table, make([]byte, stride)...)
			mad.Patch(table[len(table)-stride:], record)
		}
		return table
	})
}

func rawSA(words int, table func(stride int) []byte) *umad.Client {
	return umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		header, _ := mad.Decode[mad.Header](p.MAD)
		header.Method = header.Method.Response()
		mad.Patch(p.MAD, header)
		mad.Patch(p.MAD, mad.SAHeader{AttributeOffset: uint16(words)})
		p.MAD = append(p.MAD[:mad.ClassSA.DataOffset()], table(8*words)...)
		return []umad.Packet{p}
	}), umad.LocalPort{}, umad.Config{SM: 1})
}

func Example() {
	client := cannedSA(mad.LinkRecord{FromLID: 17, FromPort: 5, ToLID: 2, ToPort: 1})
	defer client.Close()

	links, err := saquery.Fetch(context.Background(), client, saquery.Query[mad.LinkRecord]{
		Like:  mad.LinkRecord{FromLID: 17, FromPort: 5},
		Match: []string{"FromLID", "FromPort"},
	})
	if err != nil {
		fmt.Println(err, umad.Advice(err))
		return
	}
	fmt.Println("the far end is LID", links.Records[0].ToLID)
	links.WriteText(os.Stdout, saquery.Style{})
	// Output:
	// the far end is LID 2
	// LinkRecord dump:
	//		FromLID....................17
	//		FromPort...................5
	//		ToPort.....................1
	//		ToLID......................2
}
