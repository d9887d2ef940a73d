//go:build !linux

package ibsim

import (
	"errors"
	"os"
)

var errNotLinux = errors.New("only Linux can reach ibsim")

type sockets struct {
	ctl, data *os.File
	tag       uint32
}

func newSockets(Address) (*sockets, error) { return nil, errNotLinux }
func (*sockets) connectData(uint32) error  { return errNotLinux }
func (*Conn) tryWrite([]byte) error        { return errNotLinux }
