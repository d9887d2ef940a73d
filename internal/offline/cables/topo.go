package cables

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// TopoCable is a cable of one of ibdiagnet's topology files, with what only such a file says.
type TopoCable struct {
	Cable
	Hosts [2]bool // whether each end is an adapter
	Width mad.Width
	Speed mad.Speed
}

// topoLink matches "P1 -4x-50G-> HCA_1 n1 U1/P1". The width and the speed may be left out.
var topoLink = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S+)\s+(?:-(\d+)[xX])?(?:-([\w.]+))?-?->\s*(\S+)\s+(\S+)\s+(\S+)$`)
})

// IsTopo reports whether a text is a topology file of ibdiagnet: the first lines that count name a system and a cable.
func IsTopo(text string) bool {
	count := 0
	for _, line := range textfile.Lines(text) {
		count++
		if count > 1 && strings.Contains(line, "->") && topoLink().MatchString(line) {
			return true
		}
		if count > maxTitles {
			break
		}
	}
	return false
}

// ParseTopo reads a topology file of ibdiagnet. A cable may be in the result twice, once from each end.
func ParseTopo(text string) ([]TopoCable, error) {
	var list []TopoCable
	var model, system string
	for number, line := range textfile.Lines(text) {
		line, _, _ = strings.Cut(line, " #")
		line, _, _ = strings.Cut(line, "CFG:")
		words := strings.Fields(line)
		if len(words) == 2 && words[1][0] != '-' && !strings.Contains(line, "->") {
			model, system = words[0], words[1]
			continue
		}
		if system == "" && !strings.Contains(line, "->") {
			continue // a title
		}
		c, err := topoCable(model, system, strings.TrimSpace(line))
		if err != nil {
			return nil, fault.New(fault.BadInput, "line %d: %w", number, err).
				Advise("in ibdiagnet's topology files, 'MQM8700 sw1' starts a system and 'P1 -4x-50G-> HCA_1 n1 U1/P1' is a cable")
		}
		c.Line = number
		list = append(list, c)
		if len(list) > 2*MaxCables {
			return nil, errTooMany()
		}
	}
	return list, nil
}

func topoCable(model, system, line string) (c TopoCable, err error) {
	m := topoLink().FindStringSubmatch(line)
	switch {
	case m == nil:
		return c, fmt.Errorf("%.80q is neither a system nor a cable", line)
	case system == "":
		return c, errors.New("a cable comes before the first system")
	}
	c.Hosts = [2]bool{strings.HasPrefix(model, "HCA"), strings.HasPrefix(m[4], "HCA")}
	c.A, err = topoEnd(system, m[1], c.Hosts[0])
	if err != nil {
		return c, err
	}
	c.B, err = topoEnd(m[5], m[6], c.Hosts[1])
	for _, lanes := range []int{1, 2, 4, 8, 12} {
		if m[2] == fmt.Sprint(lanes) {
			c.Width = mad.WidthOf(lanes)
		}
	}
	c.Speed = LaneSpeed(strings.TrimSuffix(m[3], "G"))
	c.Gbps = float64(c.Width.Lanes()) * c.Speed.NominalGbps()
	return c, err
}

// topoEnd reads a port such as "P7", "U1/P7" or "L01/U1/P7" of a switch, or "mlx5_0/P1" of a host.
func topoEnd(system, port string, isHost bool) (End, error) {
	end := End{Name: system}
	if !isHost {
		port = strings.TrimPrefix(port, "U1/")
	}
	if adapter, number, found := strings.Cut(port, "/"); isHost && found {
		end.Name, port = system+" "+adapter, number
	}
	return end, end.setPort(port)
}
