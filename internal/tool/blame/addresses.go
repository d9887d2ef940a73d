package blame

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/text/textfile"
)

// Addresses holds the names of each IP address.
type Addresses map[netip.Addr][]string

const maxAddressesSize = 64 << 20

func parseAddress(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	return address.Unmap().WithZone(""), err == nil
}

// LoadAddresses reads a file like /etc/hosts: addresses and names on each line, in any order.
func LoadAddresses(path string) (Addresses, error) {
	text, err := textfile.Read(path, maxAddressesSize)
	if err != nil {
		return nil, err
	}
	all := Addresses{}
	for _, line := range textfile.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t,;|\"'", c) })
		addresses, names := lists.Split(words, func(word string) bool {
			_, isAddress := parseAddress(word)
			return isAddress
		})
		for _, word := range addresses {
			address, _ := parseAddress(word)
			if all[address] == nil {
				all[address] = names
			} else {
				all[address] = append(slices.Clip(all[address]), names[:min(len(names), 1)]...)
			}
		}
	}
	if len(all) == 0 {
		return nil, fault.New(fault.BadInput, "%s has no IP address", path).
			Advise("write an address and its host on each line, as in /etc/hosts")
	}
	return all, nil
}

// Resolver returns the names of an IP address.
type Resolver func(ctx context.Context, address string) ([]string, error)

// Resolve asks for the names of the addresses in the input, a few at a time. It gives up on those that are left after
// 20 s, and an address without an answer has no names.
func (in *Input) Resolve(ctx context.Context, resolve Resolver) Addresses {
	const atOnce, patience = 16, 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	wanted := in.addresses()
	names := make([][]string, len(wanted))
	var workers sync.WaitGroup
	for first := range atOnce {
		workers.Go(func() {
			for i := first; i < len(wanted) && ctx.Err() == nil; i += atOnce {
				names[i], _ = resolve(ctx, wanted[i].String())
			}
		})
	}
	workers.Wait()
	all := Addresses{}
	for i, address := range wanted {
		all[address] = names[i]
	}
	return all
}

func (in *Input) addresses() (list []netip.Addr) {
	hosts := map[string]bool{}
	for _, f := range in.Log.Failures {
		if !f.Ethernet {
			hosts[f.Peer.Host] = true
		}
	}
	for _, t := range in.tables {
		for _, row := range t.Rows {
			hosts[endOf(row.A).Host], hosts[endOf(row.B).Host] = true, true
		}
	}
	for host := range hosts {
		if address, isAddress := parseAddress(host); isAddress {
			list = append(list, address)
		}
	}
	return list
}
