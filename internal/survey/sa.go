package survey

import (
	"context"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// AskSA puts count questions to the SA, a few at a time, and gives up if it stops answering. It addresses them itself.
// It fails only if ctx ends or the local adapter does.
//
// The gaps that it returns are the SA's, though they name the local node.
func AskSA(
	ctx context.Context, client *umad.Client, f *fabric.Fabric, task string, options fabric.Options,
	count int, question func(i int) fabric.Question,
) ([]fabric.Gap, error) {
	local := f.Start.Node
	sa, unknown := client.SA()
	if unknown != nil {
		return []fabric.Gap{{Node: local, Err: unknown, Skipped: count}}, ctx.Err()
	}
	sweep := fabric.NewSweep(client, task, options)
	sweep.AskEach(local, mad.ClassSA, count, func(i int) fabric.Question {
		q := question(i)
		q.Request.To = sa
		return q
	})
	return sweep.Run(ctx)
}

// RecordQuestion returns a question that passes the SA's answer to keep.
func RecordQuestion[T any](about *fabric.Port, request umad.Request, keep func(T)) fabric.Question {
	return fabric.Question{Port: about, Request: request, Answer: func(reply umad.Reply) error {
		record, err := mad.Decode[T](reply.Data)
		if err == nil {
			keep(record)
		}
		return err
	}}
}

// GIDOf returns the address by which the SA knows a port. Its PortInfo must have been read.
func GIDOf(p *fabric.Port) mad.GID { return mad.MakeGID(p.Base().Info.GIDPrefix, p.GUID) }
