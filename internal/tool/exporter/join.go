package exporter

import (
	"bytes"
	"slices"
	"strings"
)

// joinPages makes one page, on which each series has the label of its fabric.
func joinPages(members []*member) *Page {
	joined := new(Page)
	var summary familyTexts
	for _, m := range members {
		label := labels("fabric", m.name)
		summary.add(string(m.page.summary), label)
		for _, row := range m.page.ports {
			row.info = label + "," + row.info
			row.key = row.info[:len(label)+1+len(row.key)]
			joined.ports = append(joined.ports, row)
		}
		for _, s := range m.page.swept {
			joined.swept = append(joined.swept, lastSweep{label, s.ended})
		}
	}
	joined.summary = bytes.Join(summary.texts, nil)
	return joined
}

// familyTexts gathers the text of several pages by metric, since the samples of one must be adjacent.
type familyTexts struct {
	headers []string // the first line of each text
	texts   [][]byte
}

func (f *familyTexts) add(page, label string) {
	at, isNew := 0, false
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "# HELP ") {
			at = slices.Index(f.headers, line)
			isNew = at < 0
			if isNew {
				at, f.headers, f.texts = len(f.texts), append(f.headers, line), append(f.texts, nil)
			}
		}
		switch {
		case !strings.HasPrefix(line, "#"):
			f.texts[at] = append(f.texts[at], withLabel(line, label)...)
		case isNew:
			f.texts[at] = append(f.texts[at], line...)
		}
	}
}

func withLabel(sample, label string) string {
	end := strings.IndexAny(sample, "{ ") // of the metric's name
	if sample[end] == '{' {
		return sample[:end+1] + label + "," + sample[end+1:]
	}
	return sample[:end] + "{" + label + "}" + sample[end:]
}
