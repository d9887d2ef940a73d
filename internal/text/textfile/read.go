package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/transform"

	"ibkit/internal/fault"
)

// Read returns the text of a file of at most limit bytes; see Decode.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	return Decode(data), err
}

// ReadBytes returns the contents of a file of at most limit bytes. It may be a pipe. An endless one costs no more
// memory than the limit, since it is read in pieces that are joined only at its end.
func ReadBytes(path string, limit int64) ([]byte, error) {
	const smallest, largest = 4 << 10, 4 << 20
	file, err := open(path, LimitInMemory(limit))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var pieces [][]byte
	for size := max(file.size+1, smallest); ; size = min(2*size, largest) {
		piece := make([]byte, size)
		n, err := io.ReadFull(file, piece)
		pieces = append(pieces, piece[:n])
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return bytes.Join(pieces, nil), nil
		}
	}
}

// EachLine passes read what [Lines] would yield for a file of at most limit bytes, and stops at its first error.
// It is for files that are too large to hold in memory.
func EachLine(path string, limit int64, read func(number int, line string) error) error {
	const longestLine = 1 << 20
	file, err := open(path, Limit{Bytes: limit})
	if err != nil {
		return err
	}
	defer file.Close()
	blocks := bufio.NewScanner(transform.NewReader(file, decoder()))
	blocks.Buffer(nil, longestLine)
	blocks.Split(wholeLines)
	before := 0
	for blocks.Scan() && blocks.Err() == nil { // after a failure, the last line is cut short
		text := clean(blocks.Text())
		for number, line := range Lines(text) {
			if err := read(before+number, line); err != nil {
				return err
			}
		}
		before += strings.Count(text, "\n")
	}
	if errors.Is(blocks.Err(), bufio.ErrTooLong) {
		return fault.New(fault.BadInput, "%s has a line that is longer than %d MiB", path, longestLine>>20).Advise(wrongFile)
	}
	return blocks.Err()
}

// wholeLines cuts after the last line that has surely ended: a carriage return may yet be followed by a newline.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexAny(bytes.TrimRight(data, "\r"), "\r\n") + 1
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// limitedFile fails once it has given more than its limit.
type limitedFile struct {
	io.ReadCloser
	name  string
	size  int64 // 0 if it is not known
	read  int64
	limit Limit
}

func open(path string, limit Limit) (*limitedFile, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file := &limitedFile{ReadCloser: opened, name: path, limit: limit}
	if info, err := opened.Stat(); err == nil {
		file.size = info.Size()
	}
	if file.size > limit.Bytes {
		defer file.Close()
		return nil, limit.Exceeded(path)
	}
	return file, nil
}

func (f *limitedFile) Read(p []byte) (int, error) {
	n, err := f.ReadCloser.Read(p)
	f.read += int64(n)
	if f.read > f.limit.Bytes {
		return 0, f.limit.Exceeded(f.name)
	}
	return n, err
}
