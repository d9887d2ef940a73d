package textfile

import (
	"bytes"
)

// Compressor is a program that compresses files, and Unpacker the command that prints what such a file holds.
type Compressor struct{ Name, Unpacker string }

// CompressorOf tells what compressed a file from its first eight bytes.
func CompressorOf(start []byte) (c Compressor, compressed bool) {
	begins := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case begins("\x1f\x8b\x08"):
		return Compressor{"gzip", "zcat"}, true
	case begins("\x28\xb5\x2f\xfd"):
		return Compressor{"zstd", "zstdcat"}, true
	case begins("\xfd7zXZ"):
		return Compressor{"xz", "xzcat"}, true
	case begins("BZh") && len(start) > 3 && '1' <= start[3] && start[3] <= '9':
		return Compressor{"bzip2", "bzcat"}, true
	}
	return c, false
}
