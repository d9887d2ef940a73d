package commands

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"ibkit/cmd/internal/app"
	"ibkit/internal/atomicfile"
	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
	"ibkit/internal/survey/subnets"
)

// fabricSnapshots is the result of snapshot --all-fabrics.
type fabricSnapshots struct {
	// Fabrics has one entry for each fabric of this host.
	Fabrics []fabricSnapshot
	// PortsDown lists the ports of this host that are down, and so do not lead to a fabric.
	PortsDown []report.LocalPort
}

type fabricSnapshot struct {
	// Name is the name of the fabric.
	Name string
	// Ports lists the ports of this host that lead to the fabric. The first one was used.
	Ports []report.LocalPort
	// Snapshot is what snapshot prints for this fabric alone, or nil if no file was written.
	Snapshot *snapshotSummary
	// Error says what failed for this fabric, and is nil otherwise.
	Error error
}

// runAll saves each fabric of this host in a file of its own. One that fails does not keep the others from being saved.
func (r *snapshotRun) runAll(ctx context.Context, env *app.Env, path string) error {
	if path == "-" || path == "" || atomicfile.IsStream(path) {
		return app.Usagef("--all-fabrics writes a file for each fabric, so it needs the name of a file")
	}
	if err := env.AllowAllFabrics(); err != nil {
		return err
	}
	found, down, err := env.Subnets(ctx)
	if err != nil {
		return err
	}
	if len(down) > 0 {
		env.Notef("not saved because the link is down: the fabric of %s", subnets.Names(down))
	}
	all, failed := fabricSnapshots{PortsDown: localPorts(down)}, 0
	for i, s := range found {
		file := fileOfFabric(path, s.Name)
		if r.anonymize { // the name is a GUID
			file = fileOfFabric(path, strconv.Itoa(i+1))
		}
		one := fabricSnapshot{Name: s.Name, Ports: localPorts(s.Ports)}
		env.OnSubnet(s, func() { one.Snapshot, one.Error = r.saveFabric(ctx, env, file) })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if one.Error != nil {
			env.Warn(fmt.Errorf("fabric %s: %w", s.Name, one.Error))
			failed++
		}
		all.Fabrics = append(all.Fabrics, one)
	}
	var missing error
	if failed > 0 {
		missing = fault.New(fault.Incomplete, "%d of %d fabrics could not be saved", failed, len(found))
	}
	return env.PrintPartial(all, app.View{Text: all.WriteText}, missing)
}

// saveFabric has a copy of the options, since taking a snapshot changes them.
func (r snapshotRun) saveFabric(ctx context.Context, env *app.Env, file string) (*snapshotSummary, error) {
	if err := env.CheckOutput(file, replace.Snapshot); err != nil {
		return nil, err
	}
	return r.save(ctx, env, file)
}

// WriteText writes a line for each file.
func (s fabricSnapshots) WriteText(w io.Writer) {
	for _, f := range s.Fabrics {
		if f.Snapshot != nil {
			f.Snapshot.WriteText(w)
		}
	}
}
