package fabric

// Unknown is a set of things that the file behind a graph does not say. Their fields hold zeros or
// stand-ins, which must not be shown or judged as if they had been read.
type Unknown uint8

// The things that a file may leave out.
const (
	// UnknownSettings is most of each attribute. What remains is a port's LID and LMC, the active width
	// and speed of a cable, EnhancedPort0, and of NodeInfo the type, port count, GUIDs, vendor and device.
	// A cabled port is physically up, and its PortState is zero. Any other port, except port 0, has no Info.
	// Only a file that tells the states of ports, such as an output of iblinkinfo, sets those.
	// One that has unicast tables gives those switches a SwitchInfo with only LinearFDBTop, and all ports the
	// capability to map service levels.
	// The capability masks hold only what [Port.Link] needs.
	UnknownSettings Unknown = 1 << iota
	// UnknownIdentity is also LMC, SwitchInfo, vendor, device and system image GUID. A port GUID stands in
	// for the node GUID, the highest port seen for the port count, and Start is a guess.
	UnknownIdentity
	// UnknownFDR10 means that a link shown as QDR may be FDR10.
	UnknownFDR10
	// UnknownLMC means that a port may have more LIDs than its first.
	UnknownLMC
	// UnknownLIDs means that the file describes cabling to which no subnet manager has given LIDs.
	UnknownLIDs
	// UnknownGUIDs means that the file names its nodes, and that their GUIDs are made from those names.
	UnknownGUIDs
)

// Has reports whether any of the given things is unknown.
func (u Unknown) Has(things Unknown) bool { return u&things != 0 }
