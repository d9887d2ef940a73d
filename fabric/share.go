package fabric

import (
	"cmp"
	"context"
	"sync"

	"ibkit/umad"
)

// recordedShares is the same on every machine, because the order of requests decides when a silent node is given up.
const recordedShares = 4

// shares is a sweep whose answers each touch only what belongs to their own node. A live fabric is swept in one share,
// which keeps to the windows. A recording costs only processor time, so it is swept in several at once.
type shares []*Sweep

func newShares(client *umad.Client, task string, options Options) shares {
	count := 1
	needsOneGoroutine := options.Observe != nil || options.Deaf != nil || options.Turn != nil
	if client.Recorded() && !needsOneGoroutine {
		count = recordedShares
	}
	if show := options.Progress; show != nil { // the first share stands for all
		options.Progress = func(p Progress) { show(Progress{p.Task, count * p.Done, count * p.Known}) }
	}
	all := make(shares, count)
	for i := range all {
		all[i] = NewSweep(client, task, options)
		options.Progress = nil
	}
	return all
}

// of returns the sweep that has all questions to n.
func (all shares) of(n *Node) *Sweep {
	const scatter = 0x9e3779b97f4a7c15 // GUIDs tend to rise in equal steps
	return all[uint64(n.GUID())*scatter>>32%uint64(len(all))]
}

// run is [Sweep.Run].
func (all shares) run(ctx context.Context) ([]Gap, error) {
	failures := make([]error, len(all))
	var others sync.WaitGroup
	for i := 1; i < len(all); i++ {
		others.Go(func() { failures[i] = all[i].engine.Run(ctx) })
	}
	failures[0] = all[0].engine.Run(ctx)
	others.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	var gaps []Gap
	for _, s := range all {
		gaps = append(gaps, s.gaps...)
	}
	arrangeGaps(gaps)
	return gaps, nil
}
