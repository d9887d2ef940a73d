package top

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// driverBytes are the names in hw_counters of the bytes sent and received.
var driverBytes = [...][2]string{{"tx_bytes", "rx_bytes"}, {"sent_bytes", "rcvd_bytes"}}

// Local makes frames of this host's ports, from sysfs.
type Local struct {
	Tree   sysfs.Tree
	Device string // if set, only that one
	Port   int    // if set, only those

	last     map[portID]localSample
	lastTime time.Time
	links    []*Link
}

type localSample struct {
	time     time.Time
	counters mad.Counters
	tally    tally
}

// Frame reads every port. now is the clock.
func (h *Local) Frame(now func() time.Time) *Frame {
	frame := &Frame{Time: now()}
	ports, err := h.ports()
	if len(ports) == 0 {
		frame.Error, frame.Trouble = err, err
		return frame
	}
	if h.last != nil {
		frame.Elapsed = new(frame.Time.Sub(h.lastTime))
	}
	samples := map[portID]localSample{}
	for _, p := range ports {
		l := localLink(p)
		earlier := h.last[l.A.id()]
		sample := localSample{counters: h.counters(p, &l.A), time: now()}
		l.A.resume(earlier.tally)
		l.A.take(sample.counters.Since(earlier.counters, sample.time.Sub(earlier.time)), 0)
		l.settle()
		l.A.Read = slices.ContainsFunc(sample.counters, func(c mad.Counter) bool { return !c.Unsupported })
		if l.A.Read {
			frame.PortsRead++
		}
		sample.tally = l.A.tally()
		samples[l.A.id()], frame.Links = sample, append(frame.Links, l)
	}
	frame.Links = append(frame.Links, gone(h.links, frame.Links)...)
	rank(frame.Links)
	h.last, h.lastTime, h.links = samples, frame.Time, slices.Clone(frame.Links)
	frame.PortsKnown, frame.Took, frame.Trouble = len(ports), now().Sub(frame.Time), err
	return frame
}

// ports returns those that can be listed, and an error if there are none or some cannot.
func (h *Local) ports() (all []sysfs.Port, err error) {
	devices, err := h.Tree.Devices()
	if len(devices) == 0 {
		if err == nil {
			err = sysfs.NoDevices()
		}
		return nil, err
	}
	for _, d := range devices {
		if h.Device == "" || d.Name == h.Device {
			ports, listErr := d.Ports()
			all, err = append(all, ports...), errors.Join(err, listErr)
		}
	}
	all = slices.DeleteFunc(all, func(p sysfs.Port) bool { return h.Port != 0 && p.Number != h.Port })
	if len(all) == 0 && err == nil {
		err = fault.New(fault.NotFound, "this host has no such adapter or port").Advise("'ibkit ibstat' lists them")
	}
	return all, err
}

func localLink(p sysfs.Port) *Link {
	l := &Link{A: End{Name: p.Device.Name, Port: p.Number}}
	var status sysfs.Status
	var gaps sysfs.Gaps // what is missing shows as such
	status.State, status.Rate, status.LinkLayer = sysfs.Try(&gaps, p.State), sysfs.Try(&gaps, p.Rate), sysfs.Try(&gaps, p.LinkLayer)
	if status.State != nil {
		l.State = status.State.String()
	}
	if rate := status.ActiveRate(); rate != nil && rate.Gbps > 0 {
		l.Rate, l.LineGbps = fmt.Sprintf("%g GbE", rate.Gbps), &rate.Gbps
		if name := status.Link(); name != nil {
			l.Rate, l.LineGbps = *name, new(cmp.Or(mad.Link{Width: rate.Width, Speed: rate.Speed}.DataGbps(), rate.Gbps))
		}
	}
	return l
}

// counters returns the standard counters of p, with what the driver adds. Either may be missing.
func (h *Local) counters(p sysfs.Port, end *End) mad.Counters {
	list, _ := p.Counters()
	driver, _ := p.DriverCounters()
	if sent := list.Named("PortXmitData"); sent == nil || sent.Unsupported {
		list = append(list, h.otherBytes(p, driver, end)...)
	}
	for _, c := range driver {
		c.Errors = sysfs.IsDriverError(c.Name)
		if c.Errors {
			list = append(list, c)
		}
	}
	return list
}

// otherBytes counts traffic for a driver that does not do so in the standard way.
func (h *Local) otherBytes(p sysfs.Port, driver mad.Counters, end *End) mad.Counters {
	pair := func(sent, received uint64) mad.Counters {
		return mad.Counters{{Name: "PortXmitData", Value: sent, Bits: 64}, {Name: "PortRcvData", Value: received, Bits: 64}}
	}
	for _, names := range driverBytes {
		if sent, received := driver.Named(names[0]), driver.Named(names[1]); sent != nil && received != nil {
			return pair(sent.Value, received.Value)
		}
	}
	netdev, err := p.Device.Text("parent") // only software devices have it
	if err != nil {
		return nil
	}
	read := func(name string) (uint64, error) {
		text, _ := h.Tree.Dir("class", "net", netdev).Text("statistics/" + name) // nothing is no number
		return strconv.ParseUint(text, 10, 64)
	}
	sent, sentErr := read("tx_bytes")
	received, receivedErr := read("rx_bytes")
	if sentErr != nil || receivedErr != nil {
		return nil
	}
	end.Remark = "all traffic of " + netdev
	return pair(sent, received)
}
