package pingpong

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"syscall"

	"ibkit/internal/fault"
	"ibkit/internal/version"
)

// ibkit and its companion talk in three steps:
//
//  1. The companion writes its greeting to ReportFD. The form of that line never changes.
//  2. If the version is its own, ibkit writes the Options to the companion's standard input. It closes that to stop the test.
//  3. The companion writes a report to ReportFD at each step, and one that is Final.
const (
	// Companion is the name of the program that loads libibverbs.
	Companion = "ibkit-verbs"
	// ServeArgument is the one argument with which ibkit runs it.
	ServeArgument = "--serve"
	// ReportFD is apart from standard output, on which some providers print their own messages.
	ReportFD = 3

	// protocol tells apart builds that have no version. Raise it when Options or report changes.
	protocol = 1
)

func greeting() string {
	return fmt.Sprintf("%s %s, protocol %d\n", Companion, version.String(), protocol)
}

type report struct {
	Result  *Result
	Note    string
	Final   bool
	Failure *failure
}

type failure struct {
	Kind            fault.Kind
	Message, Advice string
}

// Observer follows a test while it runs.
type Observer struct {
	Addresses func(Result) // the local or the remote ones have become known
	Note      func(string)
}

// Test carries out one end of a test. What it found comes back even with an error.
type Test func(context.Context, Options, Observer) (Result, error)

// Serve is the companion's side: it reads the options, runs the test, and writes the reports.
func Serve(ctx context.Context, in io.Reader, out io.Writer, test Test) error {
	if _, err := io.WriteString(out, greeting()); err != nil {
		return err
	}
	var options Options
	if err := json.NewDecoder(in).Decode(&options); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, in) // however it ends, ibkit is no longer waiting
		stop()
	}()

	reports := json.NewEncoder(out) // it keeps its first error for the final report
	result, err := test(ctx, options, Observer{
		Addresses: func(r Result) { _ = reports.Encode(report{Result: &r}) },
		Note:      func(text string) { _ = reports.Encode(report{Note: text}) },
	})
	final := report{Result: &result, Final: true}
	if err != nil && ctx.Err() != nil {
		err = fault.Interrupted
	}
	if err != nil {
		final.Failure = &failure{fault.KindOf(err), err.Error(), fault.AdviceOf(err)}
	}
	if err := reports.Encode(final); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil // ibkit was killed, and a complaint would land at the shell's next prompt
}

// follow reads reports up to the final one, whose failure is the result's Err. Its own error means that there was none.
func follow(in io.Reader, observer Observer) (Result, error) {
	var result Result
	for reports := json.NewDecoder(in); ; {
		var r report
		if err := reports.Decode(&r); err != nil {
			return result, err
		}
		if r.Result == nil {
			observer.Note(r.Note)
			continue
		}
		result = *r.Result
		if f := r.Failure; f != nil {
			result.Err = fault.New(f.Kind, "%s", f.Message).Advise("%s", f.Advice)
		}
		if r.Final {
			return result, nil
		}
		observer.Addresses(result)
	}
}
