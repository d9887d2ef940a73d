// Package generate writes the man pages and the JSON schemas from the declarations of the commands.
// The descriptions in the schemas come from the comments of the result types.
package generate

import (
	"os"
	"path/filepath"

	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/manual"
)

//go:generate go run main.go ../../..

const (
	manDir    = "man"
	schemaDir = "docs/schema"
)

// files returns the generated files, by their path in the repository.
func files(root string) (map[string]string, error) {
	source, err := readSource(root)
	if err != nil {
		return nil, err
	}
	program := commands.All()
	all := map[string]string{}
	for name, text := range manual.Pages(program) {
		all[filepath.Join(manDir, name)] = text
	}
	for _, c := range program {
		text, err := source.describe(c).text()
		if err != nil {
			return nil, err
		}
		all[filepath.Join(schemaDir, c.Name+".json")] = text
	}
	return all, nil
}

// Write writes the files into the repository at root. It refuses to replace a schema by one that breaks its promises.
func Write(root string) error {
	if err := checkPromises(root); err != nil {
		return err
	}
	all, err := files(root)
	for path, text := range all {
		if err == nil {
			err = os.WriteFile(filepath.Join(root, path), []byte(text), 0o644)
		}
	}
	return err
}
