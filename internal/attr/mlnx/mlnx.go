// Package mlnx holds the layouts of the vendor class of Mellanox and NVIDIA chips.
package mlnx

import "ibkit/umad/mad"

// Class is the management class of the vendor's attributes.
const Class mad.Class = 0x0a

// VendorID is what the vendor's chips have in NodeInfo.
const VendorID = 0x2c9

// CounterGroupInfo says what each group of optional counters can count. The modifier is the port.
type CounterGroupInfo struct {
	Count uint8      `mad:"88,8"`
	Masks [55]uint32 `mad:"96,1760"` // as many as fit
}

// Kind implements mad.Attribute.
func (CounterGroupInfo) Kind() mad.Kind { return mad.Kind{Class: Class, ID: 0x90} }

// CounterGroupConfig chooses what the groups count. The modifier is the port.
type CounterGroupConfig struct {
	Group0 uint8 `mad:"120,8"`
	Group1 uint8 `mad:"152,8"`
}

// Kind implements mad.Attribute.
func (CounterGroupConfig) Kind() mad.Kind { return mad.Kind{Class: Class, ID: 0x91} }

// MaxConfigWords is how many words fit in one ConfigSpace.
const MaxConfigWords = 18

// ConfigWord is a word of a chip's configuration space. Only the bits in Mask are meant.
type ConfigWord struct {
	Address uint32 `mad:"0,32"`
	Data    uint32 `mad:"32,32"`
	Mask    uint32 `mad:"64,32"`
}

// ConfigSpace carries words. The modifier says how many.
type ConfigSpace struct {
	Words [MaxConfigWords]ConfigWord `mad:"64,1728"`
}

// Kind implements mad.Attribute.
func (ConfigSpace) Kind() mad.Kind { return mad.Kind{Class: Class, ID: 0x50} }
