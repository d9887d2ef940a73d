package textfile

import (
	"io"

	"golang.org/x/text/transform"
)

// NewReader gives the text of r as UTF-8. With [Clean], it does for a stream what [Decode] does for a whole file.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// Clean gives some lines from [NewReader] plain spaces and newlines, and removes their colours.
func Clean(text string) string { return clean(text) }
