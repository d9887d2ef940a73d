package check

import "ibkit/fabric"

// Owns reports whether p is a cabled port of one of the job's hosts.
func (job *Job) Owns(p *fabric.Port) bool { return job.ports[p] }

// NotFound returns the hosts that have no adapter in the fabric.
func (job *Job) NotFound() []string { return job.absent }
