package blame

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/internal/tool/blame/joblog"
	"ibkit/internal/tool/blame/pairtable"
)

// Input is all that was read. The zero value is empty.
type Input struct {
	Log    joblog.Log
	tables []table
}

type table struct {
	*pairtable.Table
	name string
}

// Read adds a log or a table of pairs.
func (in *Input) Read(ctx context.Context, r io.Reader, name string) error {
	if err := in.read(ctx, r, name); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (in *Input) read(ctx context.Context, r io.Reader, name string) error {
	const bufferSize, startSize = 1 << 20, 64 << 10
	raw := bufio.NewReaderSize(r, bufferSize)
	if err := refuseCompressed(raw); err != nil {
		return err
	}
	stream := bufio.NewReaderSize(textfile.NewReader(raw), bufferSize)
	start, err := io.ReadAll(io.LimitReader(stream, startSize))
	if err != nil {
		return err
	}
	var text strings.Builder
	text.Write(start)
	if pairtable.Is(textfile.Clean(text.String())) {
		if _, err := io.Copy(&text, io.LimitReader(stream, pairtable.MaxBytes)); err != nil {
			return err
		}
		if !joblog.HasError(text.String()) { // a log may begin with lines that look like rows
			return in.addTable(ctx, text.String(), stream, name)
		}
		t, err := pairtable.ParseInLog(textfile.Clean(text.String()))
		if err != nil {
			return err
		}
		if t != nil {
			in.tables = append(in.tables, table{t, name})
		}
	}
	return in.Log.Read(ctx, io.MultiReader(strings.NewReader(text.String()), stream))
}

// refuseCompressed keeps a compressed log from passing for one without errors.
func refuseCompressed(r *bufio.Reader) error {
	start, err := r.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if c, compressed := textfile.CompressorOf(start); compressed {
		return fault.New(fault.BadInput, "it is compressed").Advise("unpack it, as in '%s FILE | ibkit blame'", c.Unpacker)
	}
	return nil
}

// addTable takes a text that is too long for a table for a log, if the rest of it has errors.
func (in *Input) addTable(ctx context.Context, text string, rest io.Reader, name string) error {
	if len(text) > pairtable.MaxBytes {
		known := len(in.Log.Failures)
		if err := in.Log.Read(ctx, rest); err != nil || len(in.Log.Failures) > known {
			return err
		}
		return fault.New(fault.BadInput, "it looks like a table of pairs, and is over the limit of %d MiB", pairtable.MaxBytes>>20).
			Advise("give fewer of the tests")
	}
	t, err := pairtable.Parse(textfile.Clean(text))
	if err == nil {
		in.tables = append(in.tables, table{t, name})
	}
	return err
}

// Empty reports whether there is no failure and no test, so that the fabric need not be read.
func (in *Input) Empty() bool { return len(in.Log.Failures) == 0 && len(in.tables) == 0 }
