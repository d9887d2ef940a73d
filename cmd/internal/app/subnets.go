package app

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/survey/subnets"
	"ibkit/umad"
)

// AllFabricsOption declares --all-fabrics.
func AllFabricsOption(wanted *bool, help string) Option {
	return Option{Name: "all-fabrics", Set: Flag(wanted), Help: help}
}

// choosesPort marks -C and -P, which --all-fabrics refuses. It passes over the same settings in ibdiag.conf.
func (e *Env) choosesPort(set func(string) error) func(string) error {
	return func(text string) error {
		e.typedPort = true
		return set(text)
	}
}

// AllowAllFabrics fails if the shared options contradict --all-fabrics, or the keys cannot be read.
func (e *Env) AllowAllFabrics() error {
	switch {
	case e.Offline():
		return Usagef("a file holds one fabric, so --all-fabrics cannot be used with --from or --demo")
	case e.typedPort:
		return Usagef("-C and -P choose one fabric, so they cannot be used with --all-fabrics")
	}
	return e.ReadKeys()
}

// Subnets returns each fabric of this host once, and the ports that have no link. If none has a link, the default port
// stands for a fabric, so that the command says of it what it would without --all-fabrics.
func (e *Env) Subnets(ctx context.Context) (found []subnets.Subnet, down []umad.LocalPort, err error) {
	linked, down, err := subnets.Ports(e.LiveHost)
	if err != nil {
		return nil, nil, err
	}
	if len(linked) == 0 {
		port, err := umad.ChoosePort(e.LiveHost, "", 0)
		if err != nil {
			return nil, nil, err
		}
		linked, down = []umad.LocalPort{port}, down[min(1, len(down)):]
	}
	found, err = subnets.Group(ctx, linked, e.discoverThrough)
	return found, down, err
}

func (e *Env) openPort(port umad.LocalPort) (*umad.Client, error) {
	config := e.Config
	config.Device, config.Port = port.Device, port.Number
	return e.open(config)
}

func (e *Env) discoverThrough(ctx context.Context, port umad.LocalPort) (*fabric.Fabric, error) {
	client, err := e.openPort(port)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return fabric.Discover(ctx, client, fabric.DiscoverOptions{Options: fabric.Options{Window: int(e.window)}, SkipFDR10: true})
}

// OnSubnet runs work as if -C and -P had chosen the subnet's best port. Its warnings name the subnet, and the gaps of
// one subnet do not keep the file of another from being written.
func (e *Env) OnSubnet(s subnets.Subnet, work func()) {
	config, gaps := e.Config, e.gaps
	e.Config.Device, e.Config.Port = s.Ports[0].Device, s.Ports[0].Number
	e.gaps = 0
	e.subnet.Store(&s.Name)
	work()
	if e.client != nil {
		_ = e.client.Close() // it only ever read
	}
	e.subnet.Store(nil)
	e.client, e.Config, e.gaps = nil, config, gaps+e.gaps
}
