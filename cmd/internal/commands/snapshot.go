package commands

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"ibkit/cmd/internal/app"
	"ibkit/internal/atomicfile"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/snapshot"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(snapshotCommand) }

type snapshotRun struct {
	options   snapshot.Options
	anonymize bool
	all       bool // --all-fabrics
	smKey     *mad.Key
}

func snapshotCommand() *app.Command {
	var r snapshotRun
	return &app.Command{
		Name:     "snapshot",
		Group:    app.GroupDiagnose,
		Summary:  "save the fabric in a file that every query can read",
		Synopsis: []string{"FILE"},
		Description: `Reads the fabric and this host's adapters in one sweep, and saves them in FILE. You can then give --from
FILE to any command that only reads, on any machine. The command prints what it would have printed when the snapshot was
taken. A node that did not answer then does not answer in the snapshot either. Data that was not saved is reported as
missing, never as zero.

It sends only queries, and does not save any key. If FILE is -, it writes to standard output.

A new FILE is always written, even if the fabric has many faults. An existing FILE must be a snapshot, and is replaced
completely or not at all. Without --force, the old file is kept if the new one would lose more than a tenth of its nodes
or cables. It is also kept if any cable would be lost while part of the fabric does not answer.

With --from, it does not read the fabric, but saves that file under a new name. Use this to anonymize a snapshot, or to
turn a listing into a snapshot.`,
		Sections: []app.Section{{Title: "What a snapshot holds", Terms: []app.Term{
			{
				Name: "nodes and ports",
				Text: "Cables, NodeInfo, descriptions, SwitchInfo, PortInfo and its extensions, GUIDs, P_Keys, VL " +
					"arbitration, the SL to VL tables of adapters, and the firmware versions of Mellanox devices.",
			},
			{Name: "routes", Text: "The unicast and multicast forwarding tables."},
			{
				Name: "counters",
				Text: "PortCounters and PortCountersExtended with their times, and on the ports that have any, the causes " +
					"of receive errors and discards and the unit of PortXmitWait.",
			},
			{
				Name: "management",
				Text: "SMInfo of each subnet manager; the SA's nodes, ports, switches, links, managers, multicast groups, " +
					"services, subscriptions, and paths from this host.",
			},
			{Name: "with --smkey", Text: "The members of multicast groups, and the SA's copy of the P_Key tables."},
			{Name: "this host", Text: "What sysfs, uverbs and RDMA netlink report about its adapters, including the processes that use them."},
			{
				Name: "with --full",
				Text: "The SL to VL tables of switches, every optional counter, multicast entries above the table's top, the SA's " +
					"other tables, and the settings of congestion control that need no CC_Key. This needs about ten times as many requests.",
			},
			{Name: "never", Text: "Keys, congestion logs, what vendstat reads, and the other subnets of this host."},
		}}},
		Examples: []app.Example{
			{Args: "--interval 10s sick.ibsnap", Text: "Two samples of the counters, so that check and top can tell what is rising."},
			{Args: "--from sick.ibsnap --anonymize report.ibsnap", Text: "A copy to attach to a bug report."},
			{Args: "- | ssh laptop 'cat >sick.ibsnap'", Text: "Leave no file on this host."},
		},
		Exits: []app.Exit{{
			Status: 0,
			Text: "The file was written, even if parts of the fabric did not answer. " +
				"With --strict, the command fails in that case, and writes the file only if it is new.",
		}},
		SeeAlso: []string{"check", "diff", "ibnetdiscover"},
		Common:  "zCPtyYed",
		Traits:  app.Reads | app.Sweeps | app.Records,
		Options: []app.Option{
			{
				Name: "interval", Short: 'i', Arg: "TIME", Set: app.Duration(&r.options.Interval),
				Help: "sample the counters a second time, TIME later",
			},
			{Name: "anonymize", Set: app.Flag(&r.anonymize), Help: "replace names, GUIDs and GIDs, and leave out services and processes"},
			app.AllFabricsOption(&r.all, "save each fabric of this host; the file name x.ibsnap then means x.NAME.ibsnap for each fabric"),
			{Name: "full", Set: app.Flag(&r.options.Full), Help: "also save the data that needs many more requests"},
			{Name: "smkey", Arg: "KEY", Set: r.setSMKey, Help: "send this SM_Key, so that the SA shows all partitions and group members"},
		},
		Results: []any{snapshotSummary{}, fabricSnapshots{}},
		Run:     r.run,
	}
}

func (r *snapshotRun) setSMKey(text string) error {
	r.smKey = new(mad.Key)
	return app.Key(r.smKey, "SM_Key")(text)
}

func (r *snapshotRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 1, 1); err != nil {
		return err
	}
	path := operands[0]
	if atomicfile.IsStdout(path) {
		path = "-" // the summary would spoil it
	}
	env.TuneForSweep()
	if r.all {
		return r.runAll(ctx, env, path)
	}
	if err := r.checkLine(env, path); err != nil {
		return err
	}
	summary, err := r.save(ctx, env, path)
	if err != nil || path == "-" {
		return err
	}
	return env.Print(*summary, app.View{Text: summary.WriteText})
}

// save takes a snapshot and writes it. Standard output gets no summary.
func (r *snapshotRun) save(ctx context.Context, env *app.Env, path string) (*snapshotSummary, error) {
	capture, trouble, err := r.capture(ctx, env)
	if err != nil {
		return nil, err
	}
	if r.anonymize {
		snapshot.Anonymize(capture)
	}
	var file bytes.Buffer
	if err := snapshot.Encode(&file, capture); err != nil {
		return nil, err
	}
	if path == "-" {
		_, err := file.WriteTo(env.Stdout)
		return nil, err
	}
	summary := summarizeSnapshot(capture, trouble, path, int64(file.Len()))
	contents := replace.Contents{Fabric: capture.Fabric, Anonymous: capture.Anonymous}
	if capture.Samples > 0 {
		contents.Extras = []replace.Extra{replace.Counters}
	}
	if err := env.AllowLoss(path, replace.Snapshot, contents); err != nil {
		return nil, err
	}
	mode := os.FileMode(0o666)
	if r.options.Keyless != nil { // an SM_Key was sent, so it holds what the SA hides from others
		mode = 0o600
	}
	err = env.WriteFileMode(path, mode, func(w io.Writer) error {
		_, err := file.WriteTo(w)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &summary, nil
}

// checkLine finds what would otherwise fail only after the sweep.
func (r *snapshotRun) checkLine(env *app.Env, path string) error {
	needsFabric := r.options.Interval > 0 || r.options.Full || r.smKey != nil || env.Strict()
	switch {
	case env.Offline() && needsFabric:
		return app.Usagef("--interval, --full, --smkey and --strict need a live fabric")
	case path != "-":
		return env.CheckOutput(path, replace.Snapshot)
	case env.JSON || app.IsTerminal(env.Stdout):
		return app.Usagef("a snapshot is binary, so - cannot be used with --json or on a terminal")
	}
	return nil
}

func (r *snapshotRun) capture(ctx context.Context, env *app.Env) (*replay.Capture, snapshot.Trouble, error) {
	file, err := env.Capture()
	if err != nil {
		return nil, snapshot.Trouble{}, err
	}
	if file != nil {
		return file.Capture, snapshot.Trouble{}, nil
	}
	if r.smKey != nil {
		env.Config.SMKey = *r.smKey
	}
	client, err := env.Client()
	if errors.Is(err, umad.ErrNotInfiniBand) && env.Config.Device == "" {
		env.Warn(fault.New(fault.Incomplete, "saving only this host's adapters: %s", err))
	} else if err != nil {
		return nil, snapshot.Trouble{}, err
	}
	if client != nil && env.Config.SMKey != 0 {
		env.Config.SMKey, env.Config.Device, env.Config.Port = 0, client.Port().Device, client.Port().Number
		if r.options.Keyless, err = env.Open(); err != nil {
			return nil, snapshot.Trouble{}, err
		}
		defer r.options.Keyless.Close()
	}
	r.options.Options, r.options.SkipFDR10 = env.SweepOptions(), env.SkipFDR10
	capture, trouble, err := snapshot.Take(ctx, env.LiveHost, client, r.options)
	env.ReportGaps(trouble.Gaps)
	if err == nil && capture.Fabric != nil {
		if down := env.LocalPortDown(capture.Fabric); down != nil {
			env.ReportMissing(fmt.Errorf("nothing of the fabric can be saved: %w", down))
		}
	}
	for _, err := range trouble.SA {
		env.Warn(fmt.Errorf("the SA's state is incomplete: %w", err))
	}
	return capture, trouble, err
}
