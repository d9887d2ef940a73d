package app

import (
	"context"
	"io"
	"os"
	"strings"

	"ibkit/internal/atomicfile"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
)

// forceOption is --force for a command that writes a file, and changes nothing else.
func (e *Env) forceOption() Option {
	return Option{
		Name: "force", Extra: true, Set: Flag(&e.Force),
		Help: "write the file even if part of the fabric was not read, or much of the old file would be lost",
	}
}

// CheckOutput comes before the sweep. It fails unless path can be written, and holds nothing or an earlier output
// of the kind. Nor may it be the file of --from, the name map, or one of the command's other files. An empty path is
// standard output. --force does not change any of this.
func (e *Env) CheckOutput(path string, kind replace.Kind, others ...string) error {
	if path == "" {
		return nil
	}
	others = append(others, e.nameMapFile)
	if e.origin.path != nil {
		others = append(others, e.nameOfInput(*e.origin.path))
	}
	return replace.Check(path, kind, others...)
}

func (e *Env) nameOfInput(path string) string {
	if path != "-" {
		return path
	}
	if file, ok := e.Stdin.(*os.File); ok {
		return file.Name()
	}
	return ""
}

// AllowLoss comes between the sweep and a file that may replace an earlier one. It refuses, short of --force, to
// lose much of what that holds, or to lose anything while part of the fabric was not read. It warns of any other loss.
func (e *Env) AllowLoss(path string, kind replace.Kind, now replace.Contents) error {
	if _, err := os.Stat(path); err != nil {
		return nil // nothing is there to lose
	}
	return e.allowFile(path, kind, now, false)
}

// AllowWhole is AllowLoss for a file that other programs take for the whole fabric. It also refuses, even a new
// file, if part of the fabric or of the name map was not read.
func (e *Env) AllowWhole(path string, kind replace.Kind, now replace.Contents) error {
	return e.allowFile(path, kind, now, true)
}

func (e *Env) allowFile(path string, kind replace.Kind, now replace.Contents, whole bool) error {
	if !isFile(path) {
		return nil
	}
	if err := e.judgeGaps(nil); err != nil {
		return err // --strict outweighs --force
	}
	loss, err := replace.Compare(path, kind, now)
	if err != nil {
		return e.Refuse(err)
	}
	var reasons []string
	mayBeUnseen := loss.Any() && now.Fabric != nil && len(now.Fabric.Gaps) > 0 // unread counters explain no lost cable
	if mayBeUnseen || whole && e.gaps > 0 {
		reasons = append(reasons, "part of the fabric could not be read")
	}
	if e.namesFailed && whole {
		reasons = append(reasons, "the node name map could not be read in full")
	}
	if loss.Large() || loss.Any() && reasons != nil {
		reasons = append(reasons, "it would lose "+loss.String())
	}
	if reasons != nil && !e.Force {
		advice := "give the output another name, or use --force if this is what you want"
		if whole {
			advice = "correct the cause and try again, or use --force if this is what you want"
		}
		return fault.New(fault.Refused, "%s is not written, since %s", path, strings.Join(reasons, ", and ")).Advise("%s", advice)
	}
	if loss.Any() {
		e.Notef("warning: %s loses %s", path, loss)
	}
	return nil
}

func isFile(path string) bool { return path != "" && !atomicfile.IsStream(path) }

// WriteFile replaces a file whole or not at all. After a signal it leaves the file as it was.
func (e *Env) WriteFile(path string, fill func(io.Writer) error) error {
	return e.WriteFileMode(path, 0o666, fill)
}

// WriteFileMode is WriteFile with the mode that a new file gets.
func (e *Env) WriteFileMode(path string, mode os.FileMode, fill func(io.Writer) error) error {
	return atomicfile.WriteMode(path, mode, func(w io.Writer) error {
		if err := fill(w); err != nil {
			return err
		}
		if e.interrupted != nil && e.interrupted() {
			return context.Canceled
		}
		return nil
	})
}

// PrintTo is Print into a file; see WriteFile. An empty path is standard output.
func (e *Env) PrintTo(path string, result any, view View) error {
	if path == "" || atomicfile.IsStdout(path) {
		return e.Print(result, view)
	}
	defer e.out.Reset(e.Stdout)
	return e.WriteFile(path, func(w io.Writer) error {
		e.out.Reset(w)
		return e.print(result, view, false)
	})
}
