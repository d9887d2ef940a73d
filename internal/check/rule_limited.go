package check

import (
	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/paths/partition"
)

// isOfDeafPort reports whether a gap is one that limitedRule tells of. Only a recording has such gaps.
func (o *Observations) isOfDeafPort(g fabric.Gap) bool {
	if len(o.Partitions) == 0 || g.Port == nil || g.Kind.Class.SMP() {
		return false
	}
	isDeaf := o.Partitions.DeafTo(o.Fabric.Start)
	return isDeaf != nil && isDeaf(g.Port) && timedOut(g)
}

// limitedRule says once why counters are missing, if this port is a limited member of the default partition.
var limitedRule = &rule{
	Topic: report.TopicCounters,
	Uses:  []*need{needPartitions},
	Run: func(p *pass) {
		read := map[*fabric.Port]bool{}
		for port := range p.Histories() {
			read[port.Base().FirstPlane()] = true
		}
		unasked := lists.Filter(p.Seen.Partitions.Deaf(p.Fabric), func(port *fabric.Port) bool { return !read[port] && p.Seen.hasWatchedPort(port.Node) })
		if len(unasked) > 0 {
			p.Skip(partition.Limitation(unasked) + "; " + partition.UseFullMember)
		}
	},
}
