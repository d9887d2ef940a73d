package register

// CableType is what is plugged into a cage.
type CableType uint8

// The types.
const (
	Unidentified CableType = iota
	ActiveCable
	Transceiver
	PassiveCopper
	Unplugged
)

func (t CableType) String() string {
	return nameOf(t, map[CableType]string{
		Unidentified: "unidentified", ActiveCable: "active cable", Transceiver: "transceiver",
		PassiveCopper: "passive copper", Unplugged: "unplugged",
	})
}

// FormFactor is the shape of a plug, in NVIDIA's codes, which are not those of SFF-8024.
type FormFactor uint8

// The form factors.
const (
	QSFP28    FormFactor = 0
	QSFPPlus  FormFactor = 1
	SFP       FormFactor = 2
	Backplane FormFactor = 4
	SFPDD     FormFactor = 5
	QSFPDD    FormFactor = 6
	QSFPCMIS  FormFactor = 7
	OSFP      FormFactor = 8
	DSFP      FormFactor = 10
)

func (f FormFactor) String() string {
	return nameOf(f, map[FormFactor]string{
		QSFP28: "QSFP28", QSFPPlus: "QSFP+", SFP: "SFP", Backplane: "backplane", SFPDD: "SFP-DD", QSFPDD: "QSFP-DD",
		QSFPCMIS: "QSFP (CMIS)", OSFP: "OSFP", DSFP: "DSFP",
	})
}

func (f FormFactor) isCMIS() bool { return SFPDD <= f && f <= OSFP || f == DSFP }

// PhyState is the firmware's state of a port's physical layer.
type PhyState uint8

// The commonest states.
const (
	PhyDisabled PhyState = 0
	PhyPolling  PhyState = 2
	PhyActive   PhyState = 3
)

func (s PhyState) String() string {
	return nameOf(s, map[PhyState]string{
		PhyDisabled: "disabled", PhyPolling: "polling", PhyActive: "active", 5: "physically up", 6: "asleep",
		7: "receiver off", 8: "detecting a signal", 11: "negotiating", 12: "training",
	})
}

// FEC is the forward error correction of a link.
type FEC uint16

func (f FEC) String() string {
	const again = " with retransmission"
	return nameOf(f, map[FEC]string{
		0: "none", 1: "Firecode", 2: "RS(528,514)", 3: "RS(271,257)",
		4: "RS(544,514)", 6: "RS(544,514)", 7: "RS(544,514)", 9: "RS(272,258)", 10: "RS(272,258)",
		5: "RS(546,516)" + again, 8: "RS(546,516)" + again, 11: "RS(544,514)" + again, 12: "RS(544,514)" + again,
		13: "RS(271,257)" + again, 14: "RS(272,258)" + again, 15: "RS(272,258)" + again,
		16: "RS(288,258)" + again, 17: "RS(288,258)" + again, 18: "RS(288,258)" + again,
	})
}

// Blame is the end that took a link down, as seen from the port that was asked.
type Blame uint8

// The ends.
const (
	BlameUnknown Blame = iota
	BlameLocal
	BlameRemote
)

func (b Blame) String() string {
	return nameOf(b, map[Blame]string{BlameUnknown: "unknown", BlameLocal: "local", BlameRemote: "remote"})
}

// DownReason is why a link went down. Zero means that it has not.
type DownReason uint8

func (r DownReason) String() string {
	return nameOf(r, map[DownReason]string{
		0: "none", 1: "unknown", 2: "high BER", 3: "block lock lost", 4: "alignment lost", 5: "FEC sync lost",
		6: "PLL lock lost", 7: "FIFO overflow", 9: "too many minor errors", 10: "retransmission timed out",
		11: "heartbeat errors", 12: "credit watchdog", 13: "link integrity errors", 14: "buffer overrun",
		15: "a command", 16: "a command", 17: "a command", 18: "a command", 22: "a command",
		20: "remote fault", 21: "the far end began training", 23: "cable unplugged", 24: "cable not readable",
		25: "too hot", 26: "too much current", 27: "power budget exceeded",
		28: "fast recovery from a high raw BER", 29: "fast recovery from a high effective BER",
		30: "fast recovery from a high symbol BER", 31: "fast recovery from the credit watchdog",
		32: "the far end went to sleep", 33: "the far end was disabled", 34: "the far end was disabled and locked",
		35: "the far end was too hot", 36: "the far end was forced down", 37: "the far end was reset",
	})
}
