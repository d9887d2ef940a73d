package umad

import (
	"iter"
	"slices"
)

// A DGX or HGX B200 manages its NVSwitches through InfiniBand ports, on a private subnet inside the host. They are
// Active and sort first by name, but they are not the way to the fabric.

// nvSwitchesLast yields ranked ports in their order, but those that manage NVSwitches at the end. Reading an adapter's
// product data is slow, so it does that only for the ports that it comes to, and only if there is a choice.
func nvSwitchesLast(ranked []candidate) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		hasChoice := slices.ContainsFunc(ranked, func(c candidate) bool { return c.Device.Name != ranked[0].Device.Name })
		var last []candidate
		for _, c := range ranked {
			if hasChoice && c.ManagesNVSwitches() {
				last = append(last, c)
			} else if !yield(c) {
				return
			}
		}
		slices.Values(last)(yield)
	}
}
