// Command demo holds the steps of lab/demo/make that are not shell.
//
//	demo topology      prints the cluster, with its cabling faults, for ibsim
//	demo console       prints the faults to give ibsim once the subnet is up
//	demo load IN OUT   adds traffic, errors and registers to a snapshot of it, since ibsim has none
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"ibkit/internal/atomicfile"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/offline/source"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 1 && args[0] == "topology":
		newCluster().write(os.Stdout)
	case len(args) == 1 && args[0] == "console":
		fmt.Printf("Error %q 100\n", newCluster().named(silentHost).id())
	case len(args) == 3 && args[0] == "load":
		file, err := source.Load(args[1])
		if err != nil {
			return err
		}
		capture := file.Capture
		load(capture)
		keepOwnAdapter(capture.Machine)
		return atomicfile.Write(args[2], func(w io.Writer) error { return snapshot.Encode(w, capture) })
	default:
		return errors.New("usage: demo topology | console | load IN OUT")
	}
	return nil
}
