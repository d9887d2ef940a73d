package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"ibkit/internal/fabrictest"
	"ibkit/internal/hosttest"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/verbs"
)

// Whatever is private in these tests has the word "acme" or the bytes 5e c2 e7 in it.
const (
	privateGUID   = 0x0c42a15ec2e70000
	privatePrefix = 0xfd005ec2e7000001
)

func assertNothingPrivate(t *testing.T, c *replay.Capture) {
	t.Helper()
	file := encode(t, c)
	body := bodyOf(t, file)
	if m := decode(t, file).Machine; m != nil { // JSON disguises bytes
		for _, file := range m.Files {
			body = append(body, file.Data...)
		}
		for _, replies := range m.Verbs.RepliesByDevice {
			body = append(body, replies.Device...)
		}
	}
	body = bytes.ReplaceAll(bytes.ToLower(body), []byte(":"), nil)
	for _, private := range []string{"acme", "5ec2e7"} {
		if at := bytes.Index(body, []byte(private)); at >= 0 {
			t.Errorf("%q is in %q", private, body[max(at-60, 0):min(at+60, len(body))])
		}
	}
	if bytes.Contains(bodyOf(t, file), []byte("\x5e\xc2\xe7")) {
		t.Error("a GUID, prefix or address is left")
	}
}

func tableOf(records ...mad.Attribute) replay.Table {
	table := replay.Table{Stride: (mad.Size(records[0]) + 7) &^ 7}
	for _, record := range records {
		table.Data = append(table.Data, slices.Grow(mad.Encode(record), 8)[:table.Stride]...)
	}
	return table
}

func TestAnonymousFabricWorksAndLeaksNothing(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	for i, n := range tree.Fabric.Nodes {
		guid := privateGUID + mad.GUID(i)*0x40
		n.Info.NodeGUID, n.Info.SystemImageGUID, n.Info.PortGUID = guid, guid+3, guid
		shapes := []string{"acme%d.acme.example mlx5_0", "gpu%d acme-rail", "MF0;acme%d:MQM8700/U1", "acme%d Aggregation Node", "%d;acme"}
		n.Description = new(mad.MakeText(fmt.Sprintf(shapes[i%len(shapes)], i)))
		for p := range n.Ports() {
			p.GUID, p.Info.GIDPrefix, p.Info.GUIDCap = guid, privatePrefix, 2
			tree.Set(p.Base(), mad.GUIDInfo{GUIDs: [8]mad.GUID{guid, guid + 0x8000}}, 0)
		}
	}
	tree.Fabric.Index()
	tree.Set(tree.Hosts[0].Port(1), mad.SMInfo{GUID: privateGUID}, 0)
	gid, group := mad.MakeGID(privatePrefix, privateGUID), mad.MakeGID(0xff12401bffff0000, 0x0f5ec2e7)
	tree.Tables = map[mad.AttributeID]replay.Table{}
	for _, record := range []mad.Attribute{
		mad.MCMemberRecord{MGID: group, PortGID: gid}, mad.ServiceRecord{GID: gid, Name: mad.MakeText("acme")},
		mad.InformInfoRecord{SubscriberGID: gid, InformInfo: mad.InformInfo{GID: gid}},
	} {
		tree.Tables[record.Kind().ID] = tableOf(record)
	}
	c, _ := take(t, tree, Options{Full: true})
	if got := len(c.Tables[mad.PathRecord{}.Kind().ID].Rows()); got != len(c.Fabric.Nodes) {
		t.Fatalf("%d paths were captured", got)
	}
	Anonymize(c)
	assertNothingPrivate(t, c)

	client := open(t, decode(t, encode(t, c)))
	records, err := umad.Records(t.Context(), client, mad.NodeRecord{}, 0)
	names := map[mad.Text]bool{}
	for _, r := range records {
		names[r.Description] = true
		to, err := umad.Locate(t.Context(), client, mad.MakeGID(client.Port().GID.Prefix(), r.NodeInfo.PortGUID))
		if p := c.Fabric.PortByLID(r.LID); err != nil || to.LID != r.LID || p.GUID != r.NodeInfo.PortGUID || *p.Node.Description != r.Description {
			t.Errorf("the SA has %+v for %s; %v", r, p, err)
		}
	}
	if err != nil || len(names) != len(tree.Fabric.Nodes) {
		t.Errorf("%d names, %v", len(names), err)
	}
}

func TestAnonymousMachineLeaksNothing(t *testing.T) {
	host := hosttest.New().Adapter("mlx5_0", privateGUID, 1).Adapter("acme_rail0", privateGUID+8, 1).Adapter("rocex0c42a15ec2e7", privateGUID+16, 1).
		Set("mlx5_0", "node_desc=acme7 mlx5_0", "device/uevent=DRIVER=mlx5_core\nOF_NAME=acme").
		Set("rocex0c42a15ec2e7/ports/1", "gids/1=0000:0000:0000:0000:0000:ffff:0a5e:c2e7", "gids/2=2001:5ec2:e700:0000:5ec2:e700:005e:c2e7", "gid_attrs/ndevs/1=acme0")
	host.Recording.LinkList = []verbs.Link{{Name: "acme_rail0"}, {Name: "smi0", SMIParent: "acme_rail0"}}
	host.Recording.RepliesByDevice = map[string]verbs.Replies{
		"acme_rail0": {Device: binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 8), privateGUID+8), privateGUID)},
	}
	m, err := takeMachine(host)
	if err = errors.Join(err, json.Unmarshal([]byte(`{"mlx5_0":[{"name":"acme-train"}]}`), &m.Verbs.ResourcesByDevice)); err != nil {
		t.Fatal(err)
	}
	m.Device, m.UverbsFailures["acme_rail0"] = "acme_rail0", replay.FailureOf(errors.New("acme_rail0: open /sys/class/infiniband/acme_rail0/x: failed"))
	c := &replay.Capture{Machine: m}
	Anonymize(c)
	assertNothingPrivate(t, c)
	if m.Device != "device0" || string(m.Files["class/infiniband/mlx5_0/node_desc"].Data) != "node01 mlx5_0\n" || m.Files["class/infiniband/device1/node_guid"].Data == nil {
		t.Errorf("got %+v", m)
	}
}

func TestAnonymizingKeepsWhatIsEqualAndWhatIsNot(t *testing.T) {
	for seed := range uint64(50) {
		c, before := randomCapture(t, seed), randomCapture(t, seed)
		Anonymize(c)
		for i, a := range before.Fabric.Nodes {
			for j, b := range before.Fabric.Nodes {
				x, y := c.Fabric.Nodes[i], c.Fabric.Nodes[j]
				if (a.GUID() < b.GUID()) != (x.GUID() < y.GUID()) || (a.Info.SystemImageGUID == b.Info.SystemImageGUID) != (x.Info.SystemImageGUID == y.Info.SystemImageGUID) ||
					a.Type() == b.Type() && a.Name() == b.Name() && x.Name() != y.Name() {
					t.Fatalf("seed %d: %s and %s became %s and %s", seed, a, b, x, y)
				}
			}
		}
	}
}
