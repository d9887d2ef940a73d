package app

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"ibkit/format"
	"ibkit/internal/fault"
)

// View is how a result looks other than as JSON.
type View struct {
	Text  func(w io.Writer)   // need not check for errors
	Table func() format.Table // for a Tabular command; also the text, if Text is nil
}

// Print writes the command's one result: as JSON, as a table or as text. If the command then fails,
// standard output holds this result alone, so the result must itself say what is missing.
func (e *Env) Print(result any, view View) error {
	e.printed.Store(true)
	return e.untilInterrupted(func() error { return e.print(result, view, false) })
}

// PrintPartial is Print for a result that may lack a part. Once it is printed, the command fails with
// missing, unless that is nil.
func (e *Env) PrintPartial(result any, view View, missing error) error {
	if err := e.Print(result, view); err != nil {
		return err
	}
	return missing
}

// Stream writes one of a series of results. Under --json each is a line, as is a failure that ends them.
func (e *Env) Stream(result any, view View) error { return e.print(result, view, true) }

func (e *Env) print(result any, view View, compact bool) error {
	e.clearProgress()
	var err error
	switch {
	case e.JSON:
		err = format.JSON{ShowKeys: e.ShowKeys, Compact: compact}.Write(e.out, result)
	case view.Table != nil && (e.Table || view.Text == nil):
		err = view.Table().Write(e.out)
	case view.Text != nil:
		view.Text(e.out)
	}
	if flushErr := e.out.Flush(); flushErr != nil {
		return fmt.Errorf("cannot write the result: %w", flushErr)
	}
	return err
}

// Classic returns a printer of dotted lines that hides keys unless asked.
func (e *Env) Classic() format.Classic { return format.Classic{ShowKeys: e.ShowKeys} }

// Notef writes a line to standard error. It is safe for concurrent use.
func (e *Env) Notef(layout string, args ...any) {
	from := e.command.Name
	if subnet := e.subnet.Load(); subnet != nil {
		from += ": fabric " + *subnet
	}
	e.Stderrf("%s: %s", from, fmt.Sprintf(layout, args...))
}

// Stderrf is Notef without the command's name.
func (e *Env) Stderrf(layout string, args ...any) {
	e.clearProgress()
	lines := strings.Split(fmt.Sprintf(layout, args...), "\n")
	e.stderrMu.Lock()
	defer e.stderrMu.Unlock()
	for _, line := range lines {
		fmt.Fprintln(e.Stderr, format.Printable(line))
	}
}

// Warn reports trouble that the command goes on after.
func (e *Env) Warn(err error) { e.Notef("warning: %s", withAdvice(err)) }

// WarnAll is Warn for each of errs.
func (e *Env) WarnAll(errs []error) {
	for _, err := range errs {
		e.Warn(err)
	}
}

func withAdvice(err error) string {
	if advice := fault.AdviceOf(err); advice != "" {
		return fmt.Sprintf("%v\n  hint: %s", err, advice)
	}
	return err.Error()
}

// IsTerminal reports whether w, one of the System's streams, is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Columns returns the width of the terminal that w is, or 0 if it is none.
func Columns(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}
