package labtest

import (
	"regexp"
	"slices"
	"strings"
)

// Sorted returns a Filter for output whose blocks come in any order, as nodes do from rdma-core. A block
// starts where the first pattern matches, and further patterns start blocks within blocks. What comes
// before the first block stays there.
func Sorted(starts ...string) Filter { return Filter{Blocks: starts} }

func sortBlocks(text string, starts []string) string {
	if len(starts) == 0 {
		return text
	}
	var blocks []string
	from := 0
	for _, match := range regexp.MustCompile("(?m)"+starts[0]).FindAllStringIndex(text, -1) {
		blocks, from = append(blocks, sortBlocks(text[from:match[0]], starts[1:])), match[0]
	}
	blocks = append(blocks, sortBlocks(text[from:], starts[1:]))
	slices.Sort(blocks[1:])
	return strings.Join(blocks, "")
}
