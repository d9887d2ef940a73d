// Command generate writes the man pages and the JSON schemas from the declarations of the commands.
package main

import (
	"log"
	"os"
	"path/filepath"

	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/manual"
)

//go:generate go run . ../../..

const (
	manDir    = "man"
	schemaDir = "docs/schema"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: generate REPOSITORY")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// files returns the generated files, by their path in the repository.
func files() (map[string]string, error) {
	program := commands.All()
	all := map[string]string{}
	for name, text := range manual.Pages(program) {
		all[filepath.Join(manDir, name)] = text
	}
	for _, c := range program {
		text, err := documentOf(c).text()
		if err != nil {
			return nil, err
		}
		all[filepath.Join(schemaDir, c.Name+".json")] = text
	}
	return all, nil
}

// write refuses to replace a schema by one that breaks its promises.
func write(root string) error {
	if err := checkPromises(root); err != nil {
		return err
	}
	all, err := files()
	for path, text := range all {
		if err == nil {
			err = os.WriteFile(filepath.Join(root, path), []byte(text), 0o644)
		}
	}
	return err
}
