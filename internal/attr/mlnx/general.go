package mlnx

import (
	"fmt"
	"slices"
	"strings"

	"ibkit/format"
	"ibkit/umad/mad"
)

// GeneralInfo is the part of the attribute that all chips share. The date is in binary-coded decimal.
type GeneralInfo struct {
	Revision   uint16   `mad:"64,16"`
	DeviceID   uint16   `mad:"80,16"`
	Uptime     uint32   `mad:"288,32"`
	BuildID    uint32   `mad:"352,32"`
	Month      uint8    `mad:"384,8"`
	Day        uint8    `mad:"392,8"`
	Year       uint16   `mad:"400,16"`
	PSID       [16]byte `mad:"448,128"`
	INIVersion uint32   `mad:"576,32"`
}

// Kind implements mad.Attribute.
func (GeneralInfo) Kind() mad.Kind { return mad.Kind{Class: Class, ID: 0x17} }

// The two places where a GeneralInfo has its versions.
type (
	narrowVersions struct {
		Firmware Version `mad:"328,24"`
		Software Version `mad:"616,24"`
	}
	wideVersions struct {
		Firmware Version `mad:"608,96"`
		Software Version `mad:"840,24"`
	}
)

// hasWideVersions goes by families of chips, so that it also holds for their later members.
func (g GeneralInfo) hasWideVersions() bool {
	within := func(low, high uint16) bool { return low <= g.DeviceID && g.DeviceID <= high }
	switch g.DeviceID {
	case 0x01b3, 0x0245, 0xcb20, 0xcf08: // InfiniScale IV, SwitchX, Switch-IB and Switch-IB 2
		return true
	}
	isSwitch := within(0xc738, 0xc73b) || within(0xd2f0, 0xd2ff)  // SwitchX, Quantum
	isAdapter := within(0x1003, 0x10ff) || within(0xa2d2, 0xa2ff) // ConnectX-3 onwards, BlueField
	isBull := within(0x1b00, 0x1bff)                              // the same chips in Bull's products
	return isSwitch || isAdapter || isBull
}

// Version is a major, a minor and a patch number.
type Version [3]uint32

func (v Version) String() string { return fmt.Sprintf("%02d.%02d.%02d", v[0], v[1], v[2]) }

// Release spells a version of firmware as its maker and ibstat do. String is vendstat's form.
func (v Version) Release() string { return fmt.Sprintf("%d.%d.%04d", v[0], v[1], v[2]) }

// Compare orders versions from old to new.
func (v Version) Compare(other Version) int { return slices.Compare(v[:], other[:]) }

// Firmware is the version that a node runs, and the board that it was built for.
type Firmware struct {
	Board   string // the PSID
	Version Version
}

// General describes a chip and its firmware.
type General struct {
	// DeviceID is the ID of the chip's model.
	DeviceID uint16
	// Revision is the revision of the chip.
	Revision uint16
	// Uptime is the time since the chip started, in seconds.
	Uptime uint32
	// FirmwareVersion is the version of the firmware.
	FirmwareVersion Version
	// FirmwareBuildID is the build ID of the firmware.
	FirmwareBuildID uint32
	// FirmwareDate is the date of the firmware, as YYYY-MM-DD.
	FirmwareDate string
	// PSID is the parameter set ID, which identifies the type of board.
	PSID string
	// INIVersion is the version of the firmware's configuration.
	INIVersion uint32
	// SoftwareVersion is the version of the software.
	SoftwareVersion Version
}

// DecodeGeneral reads the answer to a request for GeneralInfo.
func DecodeGeneral(data []byte) (*General, error) {
	info, err := mad.Decode[GeneralInfo](data)
	if err != nil {
		return nil, err
	}
	versions, err := mad.Decode[wideVersions](data)
	if !info.hasWideVersions() {
		var narrow narrowVersions
		narrow, err = mad.Decode[narrowVersions](data)
		versions = wideVersions(narrow)
	}
	if err != nil {
		return nil, err
	}
	psid, _, _ := strings.Cut(string(info.PSID[:]), "\x00")
	return &General{
		DeviceID: info.DeviceID, Revision: info.Revision, Uptime: info.Uptime,
		FirmwareVersion: versions.Firmware, FirmwareBuildID: info.BuildID, SoftwareVersion: versions.Software,
		PSID: format.Printable(psid), INIVersion: info.INIVersion,
		FirmwareDate: fmt.Sprintf("%04x-%02x-%02x", info.Year, info.Month, info.Day),
	}, nil
}
