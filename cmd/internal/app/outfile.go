package app

import (
	"io"

	"ibkit/internal/atomicfile"
)

// PrintTo is Print into a file, which it replaces whole or not at all. An empty path is standard output.
func (e *Env) PrintTo(path string, result any, view View) error {
	if path == "" {
		return e.Print(result, view)
	}
	defer e.out.Reset(e.Stdout)
	return atomicfile.Write(path, func(w io.Writer) error {
		e.out.Reset(w)
		return e.print(result, view, false)
	})
}
