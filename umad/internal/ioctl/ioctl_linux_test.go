package ioctl

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// x/sys takes its numbers from the kernel's headers for each architecture.
func TestNumbersAgreeWithTheKernels(t *testing.T) {
	if got := ReadWrite(0x94, 54, unsafe.Sizeof(unix.RawFileDedupeRange{})); got != unix.FIDEDUPERANGE {
		t.Errorf("got %#x, want %#x", got, uintptr(unix.FIDEDUPERANGE))
	}
}
