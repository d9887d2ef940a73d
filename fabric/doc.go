// Package fabric holds a whole InfiniBand subnet as a graph, and the sweeps that read it.
//
// [Discover] walks the subnet along directed routes and returns a [Fabric] of nodes, ports and
// cables. Further sweeps add forwarding tables to it or sample its counters. Every sweep keeps only a
// few requests in flight, and goes on past what does not answer: an attribute that was not read is
// nil, and a [Gap] says why.
//
// A graph can also be built by hand, with [Fabric.Add], [Node.AddPort], [Connect] and last
// [Fabric.Index]. A graph that is no longer changed is safe for concurrent use.
package fabric
