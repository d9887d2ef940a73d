package fabrictest

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Shape is a way in which sites build their fabrics.
type Shape int

// The shapes.
const (
	TwoTiers         Shape = iota // leaves with one or two cables to each spine
	ThreeTiers                    // pods of leaves and spines, joined by cores
	Rails                         // hosts with four adapters, each on the leaf of its rail
	Directors                     // leaves cabled to the line boards of two directors
	Oversubscribed                // three times as many links down as up
	MixedGenerations              // EDR, HDR100, HDR and NDR side by side
	Planes                        // XDR, with four planes
	RailsOfPlanes                 // XDR, with four adapters in each host
	FactoryNames                  // two or three tiers of switches that all have one name
)

var shapes = [...]struct {
	name  string
	build func(*Site)
}{
	TwoTiers:         {"two tiers", (*Site).buildTwoTiers},
	ThreeTiers:       {"three tiers", (*Site).buildThreeTiers},
	Rails:            {"rails", (*Site).buildRails},
	Directors:        {"directors", (*Site).buildDirectors},
	Oversubscribed:   {"oversubscribed", (*Site).buildOversubscribed},
	MixedGenerations: {"mixed generations", (*Site).buildMixed},
	Planes:           {"planes", (*Site).buildPlanes},
	RailsOfPlanes:    {"rails of planes", (*Site).buildRailsOfPlanes},
	FactoryNames:     {"factory names", (*Site).buildFactoryNames},
}

// Shapes is how many shapes there are.
const Shapes = Shape(len(shapes))

func (s Shape) String() string { return shapes[s].name }

// spare is how many ports of each switch are left empty, after those that are cabled.
const spare = 2

// row adds switches of one model that are numbered on from those of their tier.
func (s *Site) row(count int, m model, name string, ports int, tier *[]*fabric.Node) []Switch {
	row := make([]Switch, count)
	for i := range row {
		row[i] = s.addSwitch(m, fmt.Sprintf("%s%02d", name, len(*tier)/m.planes+1), ports+spare, tier)
	}
	return row
}

// mesh cables each lower switch to each upper one, with that many cables side by side. The ports of a lower
// switch follow the port after, and those of an upper one start at 1.
func (s *Site) mesh(lowers, uppers []Switch, each, after int) (cables []Cable) {
	for i, lower := range lowers {
		for k, upper := range uppers {
			for c := range each {
				cables = append(cables, s.join(lower, after+k*each+c+1, upper, i*each+c+1))
			}
		}
	}
	return cables
}

// fill puts hosts of one adapter on the first ports of the leaves. A leaf may have a port or two without a host.
func (s *Site) fill(leaves []Switch, m model, perLeaf int) {
	for _, leaf := range leaves {
		hosts := perLeaf
		if s.chance(4) {
			hosts -= s.between(1, perLeaf/3)
		}
		for number := 1; number <= hosts; number++ {
			s.addHost(m, fmt.Sprintf("node%03d mlx5_0", len(s.Hosts)+1), leaf, number)
		}
	}
}

// extras adds what only some sites have.
func (s *Site) extras(spines []Switch, adapter model) {
	if len(spines) > 0 && s.chance(3) {
		spine := spines[s.random.IntN(len(spines))]
		s.Guest, _ = s.addAdapter(adapter, "admin01 mlx5_0", spine, int(spine[0].Info.NumPorts)-spare)
	}
	if s.chance(2) {
		s.addAggregationNodes()
	}
}

// generation picks a switch and the adapter that goes with it.
func (s *Site) generation() (switches, adapters model) {
	pair := [][2]model{{switchIB2, connectX5}, {quantum, connectX6}, {quantum2, connectX7}}[s.random.IntN(3)]
	return pair[0], pair[1]
}

// twoTiers returns the leaves and the spines of a tree without hosts.
func (s *Site) twoTiers(m model, leafCount, spineCount, each, hostPorts int) (leaves, spines []Switch) {
	leaves = s.row(leafCount, m, "leaf", hostPorts+spineCount*each, &s.Leaves)
	spines = s.row(spineCount, m, "spine", leafCount*each, &s.Spines)
	s.Trunks = s.mesh(leaves, spines, each, hostPorts)
	return leaves, spines
}

func (s *Site) buildTwoTiers() {
	m, adapter := s.generation()
	spineCount, each := s.between(3, 4), s.between(1, 2)
	leaves, spines := s.twoTiers(m, s.between(6, 8), spineCount, each, spineCount*each)
	s.fill(leaves, adapter, spineCount*each)
	s.extras(spines, adapter)
}

func (s *Site) buildOversubscribed() {
	const ratio = 3
	m, adapter := s.generation()
	spineCount := s.between(3, 4)
	leaves, spines := s.twoTiers(m, s.between(5, 7), spineCount, 1, ratio*spineCount)
	s.fill(leaves, adapter, ratio*spineCount)
	s.extras(spines, adapter)
}

func (s *Site) buildThreeTiers() {
	const perPod, perGroup = 4, 3
	m, adapter := s.generation()
	var allSpines []Switch
	groups := make([][]Switch, perPod) // the spines that have the same place in their pods
	for range s.between(3, 4) {
		leaves := s.row(perPod, m, "leaf", 2*perPod, &s.Leaves)
		spines := s.row(perPod, m, "spine", perPod+perGroup, &s.Spines)
		s.Trunks = append(s.Trunks, s.mesh(leaves, spines, 1, perPod)...)
		s.fill(leaves, adapter, perPod)
		for i, spine := range spines {
			groups[i] = append(groups[i], spine)
		}
		allSpines = append(allSpines, spines...)
	}
	for _, spines := range groups {
		s.Trunks = append(s.Trunks, s.mesh(spines, s.row(perGroup, m, "core", len(spines), &s.Cores), 1, perPod)...)
	}
	s.extras(allSpines, adapter)
}

func (s *Site) buildRails() {
	perUnit := s.between(6, 8)
	leaves, spines := s.twoTiers(quantum2, s.between(2, 3)*rails, 4, 2, perUnit)
	s.fillRails(leaves, connectX7, perUnit)
	s.extras(spines, connectX7)
}

func (s *Site) buildRailsOfPlanes() {
	const perUnit = 6
	leaves, _ := s.twoTiers(quantum3, rails, 3, 2, perUnit)
	s.fillRails(leaves, connectX8, perUnit)
}

// rails is how many adapters a host has on a fabric of rails, and so how many leaves make a unit.
const rails = 4

func (s *Site) fillRails(leaves []Switch, m model, perUnit int) {
	for host := range len(leaves) / rails * perUnit {
		for rail := range rails {
			s.addHost(m, fmt.Sprintf("gpu%03d mlx5_%d", host+1, rail), leaves[host/perUnit*rails+rail], host%perUnit+1)
		}
	}
}

// buildDirectors gives each leaf a cable to every line board. The line boards are its Spines, and the spine boards its Cores.
func (s *Site) buildDirectors() {
	const directors, spineBoards, each = 2, 3, 2
	lineBoards := s.between(3, 4)
	leaves := s.row(s.between(5, 6), quantum, "leaf", 2*directors*lineBoards, &s.Leaves)
	var allLines []Switch
	for director := range directors {
		board := func(slot string, count, ports int, tier *[]*fabric.Node) (boards []Switch) {
			for i := range count {
				name := fmt.Sprintf("MF0;director%d:MCS8500/%s%02d/U1", director+1, slot, i+1)
				boards = append(boards, s.addSwitch(quantum, name, ports, tier))
			}
			return boards
		}
		lines := board("L", lineBoards, len(leaves)+spare+spineBoards*each, &s.Spines)
		spines := board("S", spineBoards, lineBoards*each, &s.Cores)
		for _, chip := range slices.Concat(slices.Concat(lines, spines)...) {
			chip.Info.SystemImageGUID = lines[0][0].GUID()
		}
		s.Backplane = append(s.Backplane, s.mesh(lines, spines, each, len(leaves)+spare)...)
		allLines = append(allLines, lines...)
	}
	s.Trunks = s.mesh(leaves, allLines, 1, len(allLines))
	s.fill(leaves, connectX6, len(allLines))
	s.extras(nil, connectX6)
}

// buildMixed has HDR spines, and leaves that were bought over the years.
func (s *Site) buildMixed() {
	const spineCount, hostPorts = 4, 4
	var leaves []Switch
	for _, pair := range [][2]model{{quantum, connectX6}, {switchIB2, connectX5}, {quantum, connectX6HDR100}, {quantum2, connectX7}} {
		row := s.row(s.between(2, 3), pair[0], "leaf", hostPorts+spineCount, &s.Leaves)
		s.fill(row, pair[1], hostPorts)
		leaves = append(leaves, row...)
	}
	spines := s.row(spineCount, quantum, "spine", len(leaves), &s.Spines)
	s.Trunks = s.mesh(leaves, spines, 1, hostPorts)
	s.extras(spines, connectX6)
}

func (s *Site) buildPlanes() {
	const hostPorts = 4
	leaves, _ := s.twoTiers(quantum3, s.between(4, 5), 3, s.between(1, 2), hostPorts)
	s.fill(leaves, connectX8, hostPorts)
}

func (s *Site) buildFactoryNames() {
	if s.chance(3) {
		s.buildThreeTiers()
	} else {
		s.buildTwoTiers()
	}
	for _, n := range s.Fabric.Switches() {
		n.Description = new(mad.MakeText(s.models[n].factoryName))
	}
}
