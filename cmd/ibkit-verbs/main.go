// Command ibkit-verbs moves data for ibkit's ping-pongs, through the host's libibverbs. It is a program of its own so
// that ibkit can be static. ibkit runs it from its own folder; nobody else needs to.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"ibkit/cmd/ibkit-verbs/internal/ibverbs"
	"ibkit/internal/classic/pingpong"
	"ibkit/internal/classic/pingpong/engine"
	"ibkit/internal/version"
)

func main() {
	switch strings.Join(os.Args[1:], " ") {
	case pingpong.ServeArgument:
		if err := serve(); err != nil {
			fmt.Fprintf(os.Stderr, "%s: cannot talk to ibkit: %v\n", pingpong.Companion, err)
			os.Exit(1)
		}
	case "--version", "-V":
		fmt.Println(pingpong.Companion, version.String())
	default:
		fmt.Fprintln(os.Stderr, pingpong.Companion, "is run by ibkit; see 'ibkit help ibv_rc_pingpong'")
		os.Exit(2)
	}
}

func serve() error {
	// Without a spare one, the runtime takes the processor from each call that sleeps, and wakes often to do so.
	runtime.GOMAXPROCS(2)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return pingpong.Serve(ctx, os.Stdin, os.NewFile(pingpong.ReportFD, "reports"), test)
}

func test(ctx context.Context, options pingpong.Options, observer pingpong.Observer) (pingpong.Result, error) {
	device, err := ibverbs.Open(options.Device, options.Port)
	if err != nil {
		return pingpong.Result{}, err
	}
	return engine.Run(ctx, device, options, observer)
}
