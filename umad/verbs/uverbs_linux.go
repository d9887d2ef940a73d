package verbs

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"ibkit/umad/internal/ioctl"
)

// commandHeader is struct ib_uverbs_cmd_hdr, and the address of the reply that follows it.
type commandHeader struct {
	Command           uint32
	InWords, OutWords uint16
	Reply             uint64
}

// extendedHeader is the rest of struct ib_uverbs_ex_cmd_hdr.
type extendedHeader struct {
	DriverInWords, DriverOutWords uint16
	_                             uint32
}

// methodHeader is struct ib_uverbs_ioctl_hdr. The device is object 0.
type methodHeader struct {
	Length, Object, Method, Attributes uint16
	_                                  uint64
	Driver                             uint32
	_                                  uint32
}

// methodAttribute is struct ib_uverbs_attr.
type methodAttribute struct {
	ID, Length, Flags uint16
	_                 uint16
	Data              uint64
}

const (
	commandHeaderSize   = 16
	methodHeaderSize    = 24
	methodAttributeSize = 16
	attributeMandatory  = 1
	ioctlMagic          = 0x1b
)

// deviceFile is an open /dev/infiniband/uverbsN.
type deviceFile struct {
	file    *os.File
	adopted []int
}

func openUverbs(path string) (channel, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &deviceFile{file: file}, nil
}

// address pins a buffer, because the collector cannot see a pointer that is stored as a number.
func address(pinner *runtime.Pinner, buffer []byte) uint64 {
	pinner.Pin(&buffer[0])
	return uint64(uintptr(unsafe.Pointer(&buffer[0])))
}

func (f *deviceFile) write(c command) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	replies := make([]byte, len(c.reply)+len(c.driverReply))
	header := commandHeader{Command: c.number, Reply: address(&pinner, replies)}
	var extension []byte
	if c.number&commandExtended == 0 {
		header.InWords = uint16((commandHeaderSize + len(c.request) + len(c.driverRequest)) / 4)
		header.OutWords = uint16(len(replies) / 4)
	} else {
		header.InWords, header.OutWords = uint16(len(c.request)/8), uint16(len(c.reply)/8)
		extension = pack(extendedHeader{DriverInWords: uint16(len(c.driverRequest) / 8), DriverOutWords: uint16(len(c.driverReply) / 8)})
	}
	if _, err := unix.Write(int(f.file.Fd()), slices.Concat(pack(header), extension, c.request, c.driverRequest)); err != nil {
		return err
	}
	copy(c.driverReply, replies[copy(c.reply, replies):])
	return nil
}

func (f *deviceFile) invoke(driver uint32, method uint16, arguments ...argument) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	message := pack(methodHeader{
		Length: uint16(methodHeaderSize + methodAttributeSize*len(arguments)),
		Method: method, Attributes: uint16(len(arguments)), Driver: driver,
	})
	for _, a := range arguments {
		attribute := methodAttribute{ID: a.id, Length: 8, Flags: attributeMandatory, Data: a.value}
		if a.out != nil {
			attribute.Length, attribute.Data = uint16(len(a.out)), address(&pinner, a.out)
		}
		message = append(message, pack(attribute)...)
	}
	return ioctl.Call(f.file, ioctl.ReadWrite(ioctlMagic, 1, methodHeaderSize), unsafe.Pointer(&message[0]))
}

func (f *deviceFile) adopt(fd uint32) { f.adopted = append(f.adopted, int(fd)) }

// close frees the context. Only queries were made, so a failure loses nothing.
func (f *deviceFile) close() {
	for _, fd := range f.adopted {
		_ = unix.Close(fd)
	}
	_ = f.file.Close()
}
