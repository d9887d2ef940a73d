package listing

import (
	"errors"
	"math/bits"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// The limits on OpenSM's dump of the forwarding tables, which has a line of up to 140 bytes for each switch and LID.
const (
	maxRoutesSize = 32 << 30
	maxRoutes     = 1 << 29 // entries of all tables, which take a byte each
)

const lidsPerBlock = len(mad.LinearForwardingTable{}.Ports)

// routeReader holds the state between the lines of opensm-lfts.dump or opensm.fdbs.
type routeReader struct {
	fabric  *fabric.Fabric
	tables  map[*fabric.Node][]mad.PortNum // by LID
	entries int
	current *fabric.Node
	open    bool    // the current table has yet to end with "lids dumped"
	top     mad.LID // the highest LID of any table
	owners  []*fabric.Port
}

// ReadRoutes gives the switches of f the unicast tables in OpenSM's opensm-lfts.dump or opensm.fdbs. A switch that
// the file lacks stays without a table. The first of those files also tells each port's LMC.
func ReadRoutes(f *fabric.Fabric, path string) error {
	r := newRouteReader(f)
	lastLine := 0
	err := textfile.EachLine(path, maxRoutesSize, func(number int, line string) error {
		lastLine = number
		return r.readLine(number, line)
	})
	if err == nil {
		err = r.finish(lastLine)
	}
	if d, ok := errors.AsType[damage](err); ok {
		return fault.New(fault.BadInput, "%s", d).Advise("copy all of OpenSM's dumps again, of one sweep and once it has ended")
	}
	return err
}

func newRouteReader(f *fabric.Fabric) *routeReader {
	return &routeReader{fabric: f, tables: map[*fabric.Node][]mad.PortNum{}, owners: make([]*fabric.Port, int(mad.MaxUnicastLID)+1)}
}

func (r *routeReader) readLine(number int, line string) error {
	s := &scanner{rest: line}
	switch {
	case strings.HasPrefix(line, "0x"):
		r.readEntry(s)
	case s.take("Unicast", "lids"):
		_, s.rest, _ = strings.Cut(s.rest, " guid ")
		r.startTable(s)
		r.open = true
	case strings.Contains(line, "dump_ucast_routes: Switch "):
		_, s.rest, _ = strings.Cut(line, "Switch ")
		r.startTable(s)
	case strings.HasSuffix(line, "lids dumped"):
		r.open = false
	}
	if s.problem != "" {
		return damaged(number, "%s in %.100q", s.problem, line)
	}
	return nil
}

func (r *routeReader) startTable(s *scanner) {
	r.current = r.fabric.Node(s.guid())
	switch {
	case r.open:
		s.fail("the table above has no end")
	case r.current == nil || !r.current.IsSwitch():
		s.fail("a switch that the list of links lacks")
	case r.tables[r.current] != nil:
		s.fail("a second table of one switch")
	default:
		r.tables[r.current] = []mad.PortNum{mad.NoRoute}
	}
}

// readEntry reads "0x0005 003 # Channel Adapter portguid 0x…: 'host'", "0x0005 : 003 : 03 : yes" or "0x0005 : UNREACHABLE".
func (r *routeReader) readEntry(s *scanner) {
	lid, port := mad.LID(s.hex("a LID", 16)), mad.NoRoute
	s.take(":")
	if !s.take("UNREACHABLE") {
		port = s.portNum()
	}
	if r.current == nil || lid > mad.MaxUnicastLID {
		s.fail("a route of no switch, or to no unicast LID,")
	}
	if s.problem != "" {
		return
	}
	table := r.tables[r.current]
	for len(table) <= int(lid) {
		table = append(table, mad.NoRoute)
		r.entries++
	}
	table[lid], r.tables[r.current], r.top = port, table, max(r.top, lid)
	if r.entries > maxRoutes {
		s.fail("more routes than any subnet has")
	}
	if r.owners[lid] != nil {
		return
	}
	if _, guid, named := strings.Cut(s.rest, " portguid "); named {
		r.owners[lid] = r.fabric.PortByGUID((&scanner{rest: guid}).guid())
	}
}

func (r *routeReader) finish(lastLine int) error {
	if r.current == nil {
		return damaged(lastLine, "the file ends without a forwarding table")
	}
	// opensm.fdbs marks no end, but lists the same LIDs in every table.
	namesOwners := r.setLMCs()
	if r.open || !namesOwners && len(r.tables[r.current]) <= int(r.top) {
		return damaged(lastLine, "the file ends in the middle of a table")
	}
	for p := range r.fabric.EndPorts() {
		// The dumps do not say which ports map levels to lanes. Without this, all routes would seem to share lane 0.
		if p.Info != nil {
			p.Info.CapabilityMask |= mad.CapSLMapping
		}
		if last := p.LID() + 1<<p.LMC() - 1; last.Unicast() {
			r.top = max(r.top, last)
		}
	}
	if len(r.tables)*int(r.top) > maxRoutes {
		return damaged(lastLine, "more routes than any subnet has")
	}
	for n, table := range r.tables {
		n.Switch, n.Unicast = &mad.SwitchInfo{LinearFDBTop: r.top}, unicastTable(table, r.top)
	}
	r.fabric.Index()
	return nil
}

// setLMCs gives each port the LIDs that the tables say are its own. It reports whether they say that.
func (r *routeReader) setLMCs() (told bool) {
	const highestLMC = 7
	for lid, p := range r.owners {
		if p == nil || p.Info == nil {
			continue
		}
		told = true
		if offset := lid - int(p.LID()); offset > 0 && offset < 1<<highestLMC {
			p.Info.LMC = mad.LMC(bits.Len(uint(offset)))
		}
	}
	if told {
		r.fabric.Unknown &^= fabric.UnknownLMC
	}
	return told
}

func unicastTable(ports []mad.PortNum, top mad.LID) *fabric.UnicastTable {
	table := new(fabric.UnicastTable)
	for first := 0; first <= int(top); first += lidsPerBlock {
		block := new(mad.LinearForwardingTable)
		for i := range block.Ports {
			block.Ports[i] = mad.NoRoute
		}
		copy(block.Ports[:], ports[min(first, len(ports)):])
		table.SetBlock(first/lidsPerBlock, block)
	}
	return table
}
