//go:build ignore

// This program runs the generator. The build constraint keeps it out of 'go install ./cmd/...'.
package main

import (
	"log"
	"os"

	"ibkit/cmd/internal/generate"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: generate REPOSITORY")
	}
	if err := generate.Write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
