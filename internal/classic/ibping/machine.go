package ibping

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// hostName returns this machine's name, and its NIS domain after a dot. Linux calls an unset one "(none)".
func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		name = "unknown"
	}
	domain, _ := os.ReadFile("/proc/sys/kernel/domainname") // other systems have none
	return strings.TrimSuffix(name+"."+strings.TrimSpace(string(domain)), ".")
}

// CPU is one processor of a server's machine.
type CPU struct {
	// Number is the number of the processor.
	Number uint64
	// Model is the name of the processor's model, or nil if the server does not report it.
	Model *string
	// MHz is the clock rate in MHz, or nil if the server does not report it.
	MHz *float64 `json:"mhz"`
}

const (
	// untold stands for a missing value, as it does in the text of rdma-core's server.
	untold = "(null)"
	// maxCPUText is what fits in the buffer of rdma-core's client: some 800 processors.
	maxCPUText = 65000
)

// describeCPUs makes a line for each processor in the text of /proc/cpuinfo.
func describeCPUs(cpuinfo string) string {
	type processor struct{ model, mhz string }
	var processors []processor
	for line := range strings.Lines(cpuinfo) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		switch key, last := strings.TrimSpace(key), len(processors)-1; {
		case key == "processor":
			processors = append(processors, processor{untold, untold})
		case last < 0:
		case key == "model name":
			processors[last].model = value
		case key == "cpu MHz":
			processors[last].mhz = value
		}
	}
	var text strings.Builder
	for i, p := range processors {
		line := fmt.Sprintf("cpu %d: model %s MHZ %s\n", i, p.model, p.mhz)
		if text.Len()+len(line) > maxCPUText {
			fmt.Fprintf(&text, "and %d more\n", len(processors)-i)
			break
		}
		text.WriteString(line)
	}
	return text.String()
}

// parseCPUs undoes describeCPUs, and passes over lines of another form.
func parseCPUs(text string) []CPU {
	var cpus []CPU
	for line := range strings.Lines(text) {
		head, rest, _ := strings.Cut(line, ": model ")
		model, mhz, whole := strings.Cut(rest, " MHZ ")
		number, err := strconv.ParseUint(strings.TrimPrefix(head, "cpu "), 10, 64)
		if err != nil || !whole {
			continue
		}
		cpu := CPU{Number: number}
		model = strings.TrimSpace(model)
		if model != untold {
			cpu.Model = &model
		}
		if speed, err := strconv.ParseFloat(strings.TrimSpace(mhz), 64); err == nil && !math.IsNaN(speed) {
			cpu.MHz = &speed
		}
		cpus = append(cpus, cpu)
	}
	return cpus
}
