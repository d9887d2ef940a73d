package umad_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Name the switch that the default port is cabled to.
func Example() {
	client, err := umad.Open(umad.DefaultHost(), umad.Config{})
	if err != nil {
		log.Fatal(err, ": ", umad.Advice(err))
	}
	defer client.Close()
	neighbour := umad.ByPath("").Then(client.Port().SMINumber)
	description, err := umad.Get[mad.NodeDescription](context.Background(), client, neighbour, 0)
	fmt.Println(description.Text, err)
}

// A function can stand in for the fabric, with the real codec and matching in between.
func ExampleTransportFunc() {
	transport := umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		header, _ := mad.Decode[mad.Header](p.MAD)
		header.Method = header.Method.Response()
		mad.Patch(p.MAD, &header)
		mad.Patch(header.Class.Payload(p.MAD), &mad.NodeDescription{Text: mad.MakeText("leaf01")})
		return []umad.Packet{p}
	})
	client := umad.NewClient(transport, umad.LocalPort{}, umad.Config{})
	defer client.Close()
	description, err := umad.Get[mad.NodeDescription](context.Background(), client, umad.ByLID(4), 0)
	fmt.Println(description.Text, err)
	// Output: leaf01 <nil>
}

// Failures are told apart with errors.Is, and an agent's refusal with errors.As.
func ExampleStatusError() {
	transport := umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		header, _ := mad.Decode[mad.Header](p.MAD)
		header.Method, header.Status = header.Method.Response(), 0x0c
		mad.Patch(p.MAD, &header)
		return []umad.Packet{p}
	})
	client := umad.NewClient(transport, umad.LocalPort{}, umad.Config{})
	defer client.Close()

	_, err := umad.Get[mad.SwitchInfo](context.Background(), client, umad.ByLID(4), 0)
	if refusal, ok := errors.AsType[*umad.StatusError](err); ok {
		fmt.Printf("status %#04x\n", uint16(refusal.Status))
	}
	_, err = umad.Set(context.Background(), client, umad.ByLID(4), 0, mad.SwitchInfo{})
	fmt.Println("read-only:", errors.Is(err, umad.ErrRefused))
	_, err = mad.ParseLID("4x")
	fmt.Println("bad input:", errors.Is(err, umad.ErrBadInput))
	// Output:
	// status 0x000c
	// read-only: true
	// bad input: true
}
