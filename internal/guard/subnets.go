// Package guard holds the checks that come before a write to the fabric.
package guard

import (
	"context"
	"fmt"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/survey/subnets"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// OneSubnet fails unless all the linked InfiniBand ports of host are on one subnet. Otherwise the same
// LID or route means different ports, and the default port is only a guess. Most subnets keep the
// default prefix, so they are told apart by the GUID of their subnet manager as well.
func OneSubnet(ctx context.Context, host umad.Host, config umad.Config) error {
	ports, _, err := subnets.Ports(host)
	if err != nil {
		return err
	}
	if len(ports) < 2 {
		return nil
	}
	var seen []string
	distinct := map[string]bool{}
	for _, port := range ports {
		subnet, known := subnetOf(ctx, host, port, config)
		seen = append(seen, fmt.Sprintf("%s has %s", port, subnet))
		if !known {
			subnet = port.String()
		}
		distinct[subnet] = true
	}
	if len(distinct) == 1 {
		return nil
	}
	guess, err := umad.ChoosePort(host, "", config.Port)
	if err != nil {
		return err
	}
	return fault.New(fault.Refused, "this host's ports are not known to share a subnet: %s", strings.Join(seen, "; ")).
		Advise("name the adapter to write through with -C, or use --force to go through %s", guess)
}

func subnetOf(ctx context.Context, host umad.Host, port umad.LocalPort, config umad.Config) (text string, known bool) {
	const unknown = "no subnet manager that answers"
	client, err := umad.Open(host, umad.Config{
		Device: port.Device, Port: port.Number, MKey: config.MKey, Gate: config.Gate, Timeout: config.Timeout,
	})
	if err != nil {
		return unknown, false
	}
	defer client.Close()
	manager, err := managerOf(ctx, client, port)
	if err != nil {
		return unknown, false
	}
	return fmt.Sprintf("prefix %s and subnet manager %s", port.GID.Prefix(), manager), true
}

// managerOf returns the port GUID of the subnet manager. A fabric of planes need not deliver SMPs by LID, so there it asks the SA.
func managerOf(ctx context.Context, client *umad.Client, port umad.LocalPort) (mad.GUID, error) {
	if !port.HasPlanes() {
		sm, err := umad.Get[mad.SMInfo](ctx, client, umad.ByLID(port.SMLID), 0)
		return sm.GUID, err
	}
	template := mad.NodeRecord{LID: port.SMLID}
	records, err := umad.Records(ctx, client, template, mad.Components(template, "LID"))
	if err != nil {
		return 0, err
	}
	if len(records) == 0 {
		return 0, fault.New(fault.NotFound, "the SA does not know LID %d", port.SMLID)
	}
	return records[0].NodeInfo.PortGUID, nil
}
