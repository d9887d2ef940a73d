package perfquery

import (
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// ParsePorts reads a port, or a list of ports and ranges such as "1,4,9-12". A port that is named twice
// counts once. [mad.AllPorts] must stand alone.
func ParsePorts(text string) ([]mad.PortNum, error) {
	if !strings.ContainsAny(text, ",-") {
		port, err := cnum.Parse[mad.PortNum]("port", text)
		if err != nil {
			return nil, err
		}
		return []mad.PortNum{port}, nil
	}
	var ports []mad.PortNum
	for item := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		span, err := parseRange(item)
		if err != nil {
			return nil, err
		}
		for _, port := range span {
			if !slices.Contains(ports, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports, nil
}

func parseRange(text string) ([]mad.PortNum, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, err := cnum.Between("port", from, 0, mad.AllPorts-1)
	if err != nil {
		return nil, err
	}
	last, err := cnum.Between("port", to, 0, mad.AllPorts-1)
	if err != nil {
		return nil, err
	}
	if first > last {
		return nil, fault.New(fault.BadInput, "the port range %s runs backwards", text).Advise("write it as %d-%d", last, first)
	}
	return portRange(first, last), nil
}

func portRange(first, last mad.PortNum) []mad.PortNum {
	ports := make([]mad.PortNum, int(last)-int(first)+1)
	for i := range ports {
		ports[i] = first + mad.PortNum(i)
	}
	return ports
}
