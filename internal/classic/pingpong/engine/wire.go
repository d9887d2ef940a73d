package engine

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"ibkit/internal/classic/pingpong"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Over TCP, the client sends its addresses, the server answers with its own, and the client confirms. An address is
// LID:QPN:PSN:GID in hex, and a zero byte. The SRQ test always sends 256, of which the unused ones are all zeros.
const (
	addressLayout = "%04x:%06x:%06x:%x\x00"
	addressBytes  = 4 + 1 + 6 + 1 + 6 + 1 + 32 + 1
	confirmation  = "done\x00"
)

var addressPattern = regexp.MustCompile(`^([[:xdigit:]]{4}):([[:xdigit:]]{6}):([[:xdigit:]]{6}):([[:xdigit:]]{32})\x00$`)

// wire is the TCP connection to the other end.
type wire struct {
	net.Conn
	options pingpong.Options
}

func dial(ctx context.Context, o pingpong.Options) (net.Conn, error) {
	server := net.JoinHostPort(o.Server, strconv.Itoa(int(o.TCPPort)))
	conn, err := (&net.Dialer{Timeout: o.Patience()}).DialContext(ctx, "tcp", server)
	if err == nil {
		return conn, nil
	}
	if lookup, is := errors.AsType[*net.DNSError](err); is {
		return nil, fault.New(fault.NotFound, "cannot find the host %q: %s", o.Server, lookup.Err).Advise("give the server's IP address")
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fault.New(fault.Failed, "nothing listens on TCP port %d of %s", o.TCPPort, o.Server).
			Advise("first start %s there, without a host name; it serves one client and ends", o.Kind.Command())
	}
	return nil, fault.New(fault.KindOf(err), "cannot connect to %s: %w", server, errors.Unwrap(err)).
		Advise("the two ends meet over TCP before they use RDMA: check the IP route, and that no firewall blocks port %d", o.TCPPort)
}

func listen(o pingpong.Options) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{Port: int(o.TCPPort)})
	if err != nil {
		return nil, fault.New(fault.KindOf(err), "cannot listen on TCP port %d: %w", o.TCPPort, errors.Unwrap(err)).
			Advise("choose another port with -p, at both ends")
	}
	return listener, nil
}

// accept takes one client, and closes the listener.
func accept(ctx context.Context, listener *net.TCPListener, o pingpong.Options) (net.Conn, error) {
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if o.Wait != 0 {
		if err := listener.SetDeadline(time.Now().Add(o.Wait)); err != nil {
			return nil, err
		}
	}
	conn, err := listener.Accept()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fault.New(fault.Timeout, "no client came to TCP port %d in %s", o.TCPPort, o.Wait).
			Advise("run %s on the other host, with the name of this one", o.Kind.Command())
	}
	return conn, err
}

func (w wire) addressCount() int {
	if w.options.Kind == pingpong.SRQ {
		return pingpong.MaxQueuePairs + 1
	}
	return 1
}

func (w wire) sendAddresses(addresses []pingpong.Address) error {
	padded := make([]pingpong.Address, w.addressCount())
	copy(padded, addresses)
	var message []byte
	for _, a := range padded {
		message = fmt.Appendf(message, addressLayout, uint16(a.LID), a.QPN, a.PSN, a.GID[:])
	}
	return w.send(message)
}

// receiveAddresses returns those that are in use, which is at least one.
func (w wire) receiveAddresses() ([]pingpong.Address, error) {
	if err := w.SetDeadline(time.Now().Add(w.options.Patience())); err != nil {
		return nil, err
	}
	var addresses []pingpong.Address
	message := make([]byte, addressBytes)
	for i := range w.addressCount() {
		if _, err := io.ReadFull(w, message); err != nil {
			return nil, w.broken(err)
		}
		address, ok := parseAddress(message)
		if !ok || i == 0 && address.QPN == 0 {
			return nil, w.unexpected(message, "the address of a queue pair")
		}
		if address.QPN != 0 && i == len(addresses) {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

func parseAddress(message []byte) (pingpong.Address, bool) {
	fields := addressPattern.FindSubmatch(message)
	if fields == nil {
		return pingpong.Address{}, false
	}
	number := func(field int) uint32 {
		n, _ := strconv.ParseUint(string(fields[field]), 16, 32) // the pattern leaves no way to fail
		return uint32(n)
	}
	address := pingpong.Address{LID: mad.LID(number(1)), QPN: number(2), PSN: number(3)}
	_, err := hex.Decode(address.GID[:], fields[4])
	return address, err == nil
}

func (w wire) send(message []byte) error {
	if err := w.SetDeadline(time.Now().Add(w.options.Patience())); err != nil {
		return err
	}
	if _, err := w.Write(message); err != nil {
		return w.broken(err)
	}
	return nil
}

func (w wire) awaitConfirmation() error {
	message := make([]byte, len(confirmation))
	if _, err := io.ReadFull(w, message); err != nil {
		return w.broken(err)
	}
	if string(message) != confirmation {
		return w.unexpected(message, "its confirmation")
	}
	return nil
}

func (w wire) broken(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fault.New(fault.Timeout, "%s did not finish the exchange of addresses in %s", w.RemoteAddr(), w.options.Patience()).
			Advise("check that it runs %s too", w.options.Kind.Command())
	}
	return fault.New(fault.Failed, "%s closed the connection during the exchange of addresses", w.RemoteAddr()).
		Advise("read the message at that end, which must run %s too; on RoCE, rdma-core's needs -g", w.options.Kind.Command())
}

func (w wire) unexpected(message []byte, wanted string) error {
	return fault.New(fault.BadReply, "%s sent %+q in place of %s", w.RemoteAddr(), message, wanted).
		Advise("check that it runs %s too; perftest uses the same TCP port, so try another -p", w.options.Kind.Command())
}
