package rdmacm

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

type deviceFile struct {
	file   *os.File
	raw    syscall.RawConn
	memory []byte
	pinner runtime.Pinner // the collector cannot see a pointer that is stored as a number
}

func openFile(path string) (File, error) {
	runtime.LockOSThread() // the kernel takes commands only under the credentials of the thread that opened the file
	file, err := os.OpenFile(path, os.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	f := &deviceFile{file: file, memory: make([]byte, 512)}
	f.pinner.Pin(&f.memory[0])
	if f.raw, err = file.SyscallConn(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *deviceFile) Memory() ([]byte, uint64) {
	return f.memory, uint64(uintptr(unsafe.Pointer(&f.memory[0])))
}

// Write bypasses os.File, which would wait on EAGAIN. Here that is an answer: the port has no subnet manager.
func (f *deviceFile) Write(message []byte) (err error) {
	if closed := f.raw.Control(func(fd uintptr) { _, err = unix.Write(int(fd), message) }); closed != nil {
		return closed
	}
	return err
}

func (f *deviceFile) Await(ctx context.Context, message []byte) error {
	defer context.AfterFunc(ctx, func() { _ = f.file.SetReadDeadline(time.Now()) })()
	for {
		if err := f.file.SetReadDeadline(time.Time{}); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		var answer error
		err := f.raw.Read(func(fd uintptr) bool {
			_, answer = unix.Write(int(fd), message)
			return !errors.Is(answer, unix.EAGAIN)
		})
		if err == nil {
			return answer
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) { // which the context of an earlier call may have caused
			return err
		}
	}
}

func (f *deviceFile) Close() error {
	defer runtime.UnlockOSThread()
	defer f.pinner.Unpin()
	return f.file.Close()
}
