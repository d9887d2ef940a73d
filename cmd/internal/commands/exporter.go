package commands

import (
	"context"
	"errors"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/internal/guard/replace"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/source"
	"ibkit/internal/survey/watch"
	"ibkit/internal/tool/exporter"
)

func init() { register(exporterCommand) }

type exporterRun struct {
	daemon   exporter.Daemon
	endpoint exporter.Endpoint
	plan     string
	ledger   ledgerFile
	columns  cables.Columns
	once     bool
	all      bool // --all-fabrics

	noPhysical bool
}

func exporterCommand() *app.Command {
	x := exporterRun{daemon: exporter.Daemon{Schedule: watch.Schedule{Interval: 30 * time.Second}}}
	x.daemon.PhysicalInterval = exporter.DefaultPhysicalInterval
	return &app.Command{
		Name:    "exporter",
		Group:   app.GroupMonitor,
		Summary: "serve the fabric's counters and findings to Prometheus",
		Description: `Reads the counters of every cabled port at a fixed interval, and serves the latest results at /metrics. A
scrape therefore sends nothing to the fabric. One exporter covers one subnet, or with --all-fabrics every subnet of its
host. It sends only queries, and does not clear any counter. If it cannot read a counter, it leaves that counter out.

It keeps running if the subnet manager changes or the local adapter is lost. It discovers the topology again when links or
LIDs change. It reports on standard error when a problem starts and when it ends. -v adds a line there for each sweep, and
--json prints a line for each sweep on standard output.

With --tls-cert and --tls-key, it serves HTTPS. With --tls-client-ca, it serves only clients that have a certificate;
without that option, anyone who can reach the address can read the metrics. You do not need to restart it after you renew
these files.`,
		Sections: []app.Section{{Title: "Metrics", Terms: []app.Term{
			{Name: "infiniband_port_*_total", Text: "The counters, by the node's guid and the port, " +
				"such as infiniband_port_transmit_bytes_total."},
			{Name: "infiniband_port_info", Text: "The same labels, with the node's name, the link's width and speed, and the other end."},
			{Name: "infiniband_port_*_bit_error_ratio", Text: "The raw, effective and symbol BER, as the firmware reports them."},
			{Name: "infiniband_port_module_*", Text: "The module's serial number and temperature. The light levels are in infiniband_port_*_dbm."},
			{Name: "infiniband_check_findings", Text: "What check finds without forwarding tables, by kind and severity."},
			{Name: "infiniband_sweep_*", Text: "The success, age, duration and coverage of the last sweep."},
		}}},
		Examples: []app.Example{
			{Args: "--listen :9315", Text: "Serve on every address of this host."},
			{Args: "--listen :9315 --tls-cert host.pem --tls-key host.key --tls-client-ca ca.pem", Text: "Serve HTTPS to known clients."},
			{Args: "--textfile /var/lib/prometheus/node-exporter/infiniband.prom", Text: "Let node_exporter serve the page."},
			{Args: "--demo --once", Text: "Print the page of a simulated cluster."},
		},
		Exits:   []app.Exit{{Status: 0, Text: "It was stopped by SIGTERM or SIGINT, or the sweep of --once succeeded."}},
		SeeAlso: []string{"top", "check", "perfquery"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names | app.Endless,
		Options: x.options(),
		Results: []any{exporter.Sweep{}, fabricSweep{}},
		Run:     x.run,
	}
}

func (x *exporterRun) options() []app.Option {
	file := func(name string, path *string, help string) app.Option {
		return app.Option{Name: name, Arg: "FILE", Set: app.Parsed(path, fileName), Help: help}
	}
	return []app.Option{
		{
			Name: "listen", Arg: "ADDRESS", Set: app.Parsed(&x.endpoint.Address, exporter.ParseAddress),
			Help: "serve on HOST:PORT (default: 127.0.0.1:9315, unless --textfile is given)",
		},
		file("tls-cert", &x.endpoint.TLS.Cert, "serve HTTPS with the certificate in FILE, in PEM form"),
		file("tls-key", &x.endpoint.TLS.Key, "read the private key of --tls-cert from FILE"),
		file("tls-client-ca", &x.endpoint.TLS.ClientCA, "serve only clients whose certificate is signed by an authority in FILE"),
		file("textfile", &x.daemon.Textfile, "replace FILE after each sweep, for node_exporter's textfile collector"),
		{
			Name: "interval", Arg: "TIME", Set: app.Duration(&x.daemon.Schedule.Interval),
			Help: "read the counters every TIME (default: 30s)",
		},
		{
			Name: "physical-interval", Arg: "TIME", Set: app.Duration(&x.daemon.PhysicalInterval),
			Help: "read the signals, modules and switch hardware every TIME (default: 10m)",
		},
		{Name: "no-physical", Set: app.Flag(&x.noPhysical), Help: "do not read signals, modules and switch hardware"},
		rediscoverOption(&x.daemon.Schedule),
		file("plan", &x.plan, "compare the cabling with a plan, as check does"),
		planColumnsOption(&x.columns),
		file("settings", &x.daemon.SettingsFile, "silence findings and set thresholds, as check does; FILE is read again for each sweep"),
		x.ledger.option("read the ledger of isolated ports and repairs from FILE, before each sweep"),
		app.AllFabricsOption(&x.all, "watch each fabric of this host, and add the label fabric; --plan x.csv then means x.NAME.csv"),
		{Name: "once", Set: app.Flag(&x.once), Help: "sweep once, print the page or write --textfile, and exit"},
	}
}

func fileName(path string) (string, error) {
	if path == "" {
		return "", errors.New("the name of the file is empty")
	}
	return path, nil
}

func (x *exporterRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if err := x.checkOptions(); err != nil {
		return err
	}
	if err := x.prepare(env); err != nil {
		return err
	}
	swept := func(sweep exporter.Sweep) error { return env.Stream(x.resultOf(sweep), app.View{}) }
	switch {
	case x.once && x.all:
		return x.runOnceEach(ctx, env)
	case x.once:
		return x.runOnce(ctx, env)
	case x.serves():
		return x.daemon.Serve(ctx, x.endpoint, swept)
	}
	return x.daemon.Run(ctx, swept)
}

func (x *exporterRun) serves() bool {
	return !x.once && (x.endpoint.Address != nil || x.daemon.Textfile == "")
}

func (x *exporterRun) checkOptions() error {
	tls := x.endpoint.TLS
	switch {
	case x.once && x.endpoint.Address != nil:
		return app.Usagef("--once and --listen cannot be used together")
	case x.daemon.Textfile == "-":
		return app.Usagef("--textfile needs a file; --once alone prints the page")
	case tls == exporter.TLSFiles{}:
		return nil
	case x.once:
		return app.Usagef("--once serves nothing, so it takes no TLS options")
	case !x.serves():
		return app.Usagef("with --textfile, the TLS options need --listen")
	case tls.Cert == "" && tls.Key == "":
		return app.Usagef("--tls-client-ca needs --tls-cert and --tls-key")
	case tls.Key == "":
		return app.Usagef("--tls-cert needs --tls-key")
	case tls.Cert == "":
		return app.Usagef("--tls-key needs --tls-cert")
	}
	return nil
}

// prepare gives the daemon its fabric, its names and its plan.
func (x *exporterRun) prepare(env *app.Env) (err error) {
	d := &x.daemon
	d.LedgerFile = x.ledger.path(env)
	if err := env.CheckOutput(d.Textfile, replace.Metrics, x.plan, d.SettingsFile, d.LedgerFile); err != nil {
		return err
	}
	if err := x.chooseFabrics(env); err != nil {
		return err
	}
	if x.noPhysical {
		d.PhysicalInterval = 0
	}
	d.Log, d.Verbose = env, env.Verbose > 0
	d.Check.Names = env.Names()
	if x.columns != nil && x.plan == "" {
		return errColumnsWithoutPlan()
	}
	if x.plan != "" && !x.all {
		d.Check.Plan, err = x.readPlan(x.plan)
	}
	return err
}

func (x *exporterRun) readPlan(path string) ([]cables.Cable, error) {
	return source.Cables(path, x.columns)
}

func (x *exporterRun) runOnce(ctx context.Context, env *app.Env) error {
	result, err := x.daemon.Once(ctx)
	if err != nil {
		return err
	}
	env.ReportGaps(result.Round.Gaps())
	var view app.View
	if x.daemon.Textfile == "" {
		view.Text = result.Page.WriteText
	}
	return env.Stream(result.Sweep, view)
}
