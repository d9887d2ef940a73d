package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/sweep"
	"ibkit/umad"
)

// maxAlike is how many gaps of one kind are warned of, unless they are silent nodes. A fabric without
// LIDs has a gap for every node.
const maxAlike = 20

func (e *Env) sweepOptions(c *Command) []Option {
	return []Option{
		{
			Name: "outstanding_smps", Short: 'o', Arg: "N", Extra: !strings.Contains(c.Common, "o"), Set: Number(&e.window),
			Help: fmt.Sprintf("keep N SMPs in flight, up to %d (default: from 8 up to 16, and fewer after loss)", sweep.MaxWindow),
		},
		{Name: "strict", Extra: true, Set: Flag(&e.strict), Help: "fail if any part of the fabric could not be read"},
	}
}

// SweepOptions returns the options for any sweep: the window of -o, and progress on a terminal. Pass the
// gaps of the sweep to ReportGaps.
func (e *Env) SweepOptions() fabric.Options {
	options := fabric.Options{Window: int(e.window)}
	if IsTerminal(e.Stderr) && os.Getenv("TERM") != "dumb" {
		options.Progress = e.showProgress
	}
	return options
}

// DiscoverQuietly is Discover for a command whose result tells of gaps and duplicate GUIDs itself.
func (e *Env) DiscoverQuietly(ctx context.Context, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	client, err := e.Client()
	if err != nil {
		return nil, err
	}
	scope.Options, scope.SkipFDR10 = e.SweepOptions(), e.SkipFDR10
	return discover(ctx, client, e.origin.capture, scope)
}

// Discover opens the client and discovers the fabric, or the part that scope's From and MaxHops select. It
// reports gaps and duplicate GUIDs.
func (e *Env) Discover(ctx context.Context, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	f, err := e.DiscoverQuietly(ctx, scope)
	if err != nil {
		return nil, err
	}
	// Monitors take the success of a classic command to mean that the fabric was seen.
	if p := f.Start; e.command.Is(Classic) && scope.From == (umad.Address{}) && !p.Node.IsSwitch() && p.Info != nil && !p.Up() {
		return nil, fault.New(fault.PortDown, "%s is down (%s)", e.client.Port(), p.Info.PhysState).
			Advise("check its cable, or choose another port with -C and -P")
	}
	e.ReportGaps(f.Gaps)
	for _, duplicate := range f.Duplicates() {
		e.Warn(fault.New(fault.Ambiguous, "%s", duplicate).Advise("give each device a GUID of its own; a subnet manager uses at most one of them"))
	}
	return f, nil
}

// ReportGaps warns of what a sweep could not read. Under --strict, the command then fails once it has run.
func (e *Env) ReportGaps(gaps []fabric.Gap) {
	e.gaps += len(gaps)
	alike, advised, unlisted := map[fault.Kind]int{}, map[string]bool{}, 0
	for _, g := range gaps {
		kind := fault.KindOf(g.Err)
		if alike[kind]++; alike[kind] > maxAlike && !errors.Is(g.Err, umad.ErrTimeout) {
			unlisted++
			continue
		}
		if line := e.classicWarning(g); line != "" {
			e.Stderrf("%s", line)
		}
		e.Notef("warning: %s", g)
		if advice := fault.AdviceOf(g.Err); advice != "" && !advised[advice] {
			advised[advice] = true
			e.Stderrf("  hint: %s", advice)
		}
	}
	if unlisted > 0 {
		e.Notef("warning: and %d more like these, which --json lists", unlisted)
	}
}

// ReportMissing is ReportGaps for something that was asked for and not found.
func (e *Env) ReportMissing(err error) {
	e.gaps++
	e.Warn(err)
}

// classicWarning words a timeout as rdma-core does, for the monitors that search standard error for it.
func (e *Env) classicWarning(g fabric.Gap) string {
	switch {
	case !e.command.Is(Classic) || !errors.Is(g.Err, umad.ErrTimeout):
		return ""
	case !g.Kind.Class.SMP():
		return fmt.Sprintf("ibwarn: [%d] mad_rpc: _do_madrpc failed; dport (Lid %d)", os.Getpid(), g.To.LID)
	}
	return fmt.Sprintf("src/query_smp.c:186; umad (DR path slid 0; dlid %d; %s Attr %#x:%d) bad status 110; Connection timed out",
		g.To.LID, g.To.Path, uint16(g.Kind.ID), g.Modifier)
}

// Strictly fails if --strict was given and gaps have been reported. A command need call it only to keep a
// partial result from replacing a file.
func (e *Env) Strictly() error { return e.judgeGaps(nil) }

// judgeGaps applies --strict to a command that has ended with err. A failure with a message stands.
func (e *Env) judgeGaps(err error) error {
	exit, explicit := errors.AsType[exitError](err)
	if !e.strict || e.gaps == 0 || err != nil && (!explicit || exit.err != nil) {
		return err
	}
	return fault.New(fault.Incomplete, "part of the fabric could not be read, and --strict was given (gaps: %d)", e.gaps)
}
