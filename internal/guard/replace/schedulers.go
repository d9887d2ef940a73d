package replace

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"ibkit/internal/names/hostlist"
	"ibkit/internal/offline/listing"
	"ibkit/internal/text/textfile"
)

// slurmLines yields the lines of a file of Slurm's without their comments, joining those that end in a backslash.
func slurmLines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var joined strings.Builder
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, "#")
			line, continues := strings.CutSuffix(strings.TrimRight(line, " \t\n"), `\`)
			joined.WriteString(line)
			if continues {
				continue
			}
			if whole := strings.TrimSpace(joined.String()); whole != "" && !yield(whole) {
				return
			}
			joined.Reset()
		}
	}
}

// confForm is the keys that the lines of one form of topology.conf start with.
type confForm []string

var (
	treeForm  = confForm{"switchname"}
	blockForm = confForm{"blockname", "blocksizes"}
)

func (f confForm) has(line string) bool {
	return slices.ContainsFunc(f, func(key string) bool { return strings.HasPrefix(strings.ToLower(line), key) })
}

// begins goes by the first line that counts. A file of comments alone must say what it is for.
func (f confForm) begins(head []byte) bool {
	text := strings.ToLower(textfile.Decode(head))
	for line := range slurmLines(text) {
		return f.has(line)
	}
	return strings.Contains(text, "topology") || strings.Contains(text, f[0])
}

func (f confForm) read(path string) (record, error) {
	nodes := regexp.MustCompile(`(?i)\sNodes\s*=\s*("[^"]*"|\S+)`)
	return readHosts(path, func(line string) (string, error) {
		if !f.has(line) {
			return "", fmt.Errorf("the line %.60q describes no %s", line, strings.TrimSuffix(f[0], "name"))
		}
		if list := nodes.FindStringSubmatch(line); list != nil {
			return list[1], nil
		}
		return "", nil
	})
}

// readHosts collects the hosts of a file, of which listIn returns those on one line.
func readHosts(path string, listIn func(line string) (string, error)) (record, error) {
	text, err := textfile.Read(path, listing.MaxSize)
	if err != nil {
		return record{}, err
	}
	var r record
	for line := range slurmLines(text) {
		list, err := listIn(line)
		if err != nil {
			return record{}, err
		}
		if key := strings.ToLower(line); strings.HasPrefix(key, "blocksizes") || strings.HasPrefix(key, "block_sizes") {
			r.extras = append(r.extras, BlockSizes)
		}
		hosts, err := hostlist.Expand(strings.Trim(list, `"' `))
		if err != nil {
			return record{}, err
		}
		r.hosts = append(r.hosts, hosts...)
		if len(r.hosts) > 16*hostlist.MaxHosts { // a host may be under several switches
			return record{}, errors.New("it lists more hosts than a subnet can hold")
		}
	}
	return r, nil
}

// readSlurmYAML takes only what topology writes. Partitions name their topologies, so any other must not be lost.
func readSlurmYAML(path string) (record, error) {
	topology := ""
	return readHosts(path, func(line string) (string, error) {
		key, value, _ := strings.Cut(strings.TrimLeft(line, "- "), ":")
		name := strings.Trim(value, `"' `)
		if key == "topology" {
			topology = name
		}
		switch {
		case key == "cluster_default" && name == "true" && topology != "ib-tree":
			return "", fmt.Errorf("its default topology is %.60q, and not ib-tree", topology)
		case key == "nodes" && name != "":
			return value, nil
		case key == "topology" && name != "ib-tree" && name != "ib-block":
			return "", fmt.Errorf("it has the topology %.60q, which a partition may use", name)
		case strings.Contains(line, "nodes:"):
			return "", fmt.Errorf("the hosts of the line %.60q are written in another form", line)
		}
		return "", nil
	})
}

const labelsPattern = `^\s*\S+ fabric\.topograph\.run/tier-0=`

func readLabels(path string) (record, error) {
	return readHosts(path, func(line string) (string, error) {
		host, labels, _ := strings.Cut(line, " ")
		if !strings.HasPrefix(labels, "fabric.topograph.run/") {
			return "", fmt.Errorf("the line %.60q labels no node", line)
		}
		return host, nil
	})
}
