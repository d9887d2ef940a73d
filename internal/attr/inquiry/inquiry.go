// Package inquiry makes the narrow questions that check puts to the SA, and recognizes them again. A snapshot keeps the
// answer to each under the port that it is about, and so need not work it out from the SA's tables.
//
// The requests lack their address, and carry no SM_Key, so that the answers are the same for every user.
package inquiry

import (
	"encoding/binary"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Topic is a kind of question.
type Topic uint8

// The topics.
const (
	OnePath    Topic = iota + 1 // the path from a port to a LID
	AllPaths                    // the paths from a port
	Group                       // the IPoIB broadcast group of a partition
	Membership                  // whether a port has joined that group
)

// form is how the questions of a topic are put.
type form struct {
	kind   mad.Kind
	method mad.Method
	fields []string
}

var forms = map[Topic]form{
	OnePath:    {mad.PathRecord{}.Kind(), mad.MethodGet, []string{"SGID", "DGID", "SLID", "DLID", "NumPaths"}},
	AllPaths:   {mad.PathRecord{}.Kind(), mad.MethodGetTable, []string{"SGID", "SLID", "NumPaths"}},
	Group:      {mad.MCMemberRecord{}.Kind(), mad.MethodGet, []string{"MGID"}},
	Membership: {mad.MCMemberRecord{}.Kind(), mad.MethodGet, []string{"MGID", "PortGID"}},
}

func request(topic Topic, template mad.Attribute) umad.Request {
	r := umad.NewRequest(umad.Address{}, template, 0)
	r.Method, r.Mask, r.Keyless = forms[topic].method, mad.Components(template, forms[topic].fields...), true
	return r
}

// End is one end of a path.
type End struct {
	GID mad.GID
	LID mad.LID
}

// AskPath asks for the path between two ends.
func AskPath(from, to End) umad.Request {
	return request(OnePath, mad.PathRecord{SGID: from.GID, SLID: from.LID, DGID: to.GID, DLID: to.LID, NumPaths: 1})
}

// AskPaths asks for the paths from one end to that many LIDs of each other port.
func AskPaths(from End, lids int) umad.Request {
	const most = 127
	return request(AllPaths, mad.PathRecord{SGID: from.GID, SLID: from.LID, NumPaths: uint8(min(lids, most))})
}

// AskGroup asks for the broadcast group of a partition.
func AskGroup(partition mad.PKey) umad.Request {
	return request(Group, mad.MCMemberRecord{MGID: BroadcastGID(partition)})
}

// AskMembership asks whether a port has joined the broadcast group of a partition. If it has not, there is no record.
func AskMembership(partition mad.PKey, port mad.GID) umad.Request {
	return request(Membership, mad.MCMemberRecord{MGID: BroadcastGID(partition), PortGID: port})
}

// BroadcastGID returns the address of a partition's IPoIB broadcast group.
func BroadcastGID(partition mad.PKey) mad.GID {
	gid := mad.GID{0xff, 0x12, 0x40, 0x1b, 12: 0xff, 0xff, 0xff, 0xff}
	binary.BigEndian.PutUint16(gid[4:], uint16(partition.Full()))
	return gid
}

// Question is what one of those requests asks.
type Question struct {
	Topic Topic
	Port  mad.GUID // the sender or the member; 0 for a group
	Which uint16   // the receiver's LID, or the key of the partition; 0 for all paths
}

// Recognize reports whether a request to the SA is one of this package's.
func Recognize(r umad.Request) (Question, bool) {
	if !r.Keyless {
		return Question{}, false
	}
	switch r.Kind {
	case mad.PathRecord{}.Kind():
		path, err := mad.Decode[mad.PathRecord](r.Data)
		topic := topicOf(r, path)
		return Question{topic, path.SGID.GUID(), uint16(path.DLID)}, err == nil && topic != 0
	case mad.MCMemberRecord{}.Kind():
		member, err := mad.Decode[mad.MCMemberRecord](r.Data)
		topic, key := topicOf(r, member), binary.BigEndian.Uint16(member.MGID[4:])
		return Question{topic, member.PortGID.GUID(), key}, err == nil && topic != 0 && member.MGID == BroadcastGID(mad.PKey(key))
	}
	return Question{}, false
}

func topicOf(r umad.Request, template mad.Attribute) Topic {
	for topic, f := range forms {
		if f.kind == r.Kind && f.method == r.Method && r.Mask == mad.Components(template, f.fields...) {
			return topic
		}
	}
	return 0
}
