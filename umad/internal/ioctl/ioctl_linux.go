// Package ioctl numbers and issues ioctls.
package ioctl

import (
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadWrite is the kernel's _IOWR. POWER and MIPS have three direction bits where others have two.
func ReadWrite(magic, number uint8, size uintptr) uintptr {
	direction := uintptr(1|2) << 30
	if strings.HasPrefix(runtime.GOARCH, "ppc") || strings.HasPrefix(runtime.GOARCH, "mips") {
		direction = uintptr(2|4) << 29
	}
	return direction | size<<16 | uintptr(magic)<<8 | uintptr(number)
}

// Call issues an ioctl without taking the file out of non-blocking mode.
func Call(file *os.File, request uintptr, argument unsafe.Pointer) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var errno unix.Errno
	if err := raw.Control(func(fd uintptr) { _, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument)) }); err != nil {
		return err
	}
	if errno != 0 {
		return errno
	}
	return nil
}
