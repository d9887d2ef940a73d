//go:build linux && (amd64 || arm64 || ppc64le)

package ibverbs

import (
	"runtime"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"ibkit/internal/fault"
)

const (
	libraryName    = "libibverbs.so.1"
	installLibrary = "install libibverbs1 and ibverbs-providers (Debian, Ubuntu), or libibverbs (Red Hat, SUSE)"
)

// library holds the addresses of the functions that libibverbs exports.
type library struct {
	errnoLocation                                     uintptr
	getDeviceList, openDevice, queryPort, queryGID    uintptr
	allocPD, regMR, createChannel, createCQ           uintptr
	createSRQ, createQP, modifyQP, createAH, getEvent uintptr
}

func load() (*library, error) {
	runtime.LockOSThread() // each thread has its own dlerror
	defer runtime.UnlockOSThread()
	_, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fault.New(fault.NotFound, "this command needs libibverbs, which cannot be loaded: %w", err).Advise(installLibrary)
	}
	l := new(library)
	for name, address := range map[string]*uintptr{
		"__errno_location": &l.errnoLocation, "ibv_get_device_list": &l.getDeviceList, "ibv_open_device": &l.openDevice,
		"ibv_query_port": &l.queryPort, "ibv_query_gid": &l.queryGID, "ibv_alloc_pd": &l.allocPD, "ibv_reg_mr": &l.regMR,
		"ibv_create_comp_channel": &l.createChannel, "ibv_create_cq": &l.createCQ, "ibv_create_srq": &l.createSRQ,
		"ibv_create_qp": &l.createQP, "ibv_modify_qp": &l.modifyQP, "ibv_create_ah": &l.createAH, "ibv_get_cq_event": &l.getEvent,
	} {
		// The search is that of a program linked with the library, so LD_PRELOAD works as it does for rdma-core's tools.
		if *address, err = purego.Dlsym(purego.RTLD_DEFAULT, name); err != nil {
			return nil, fault.New(fault.Unsupported, "this host's %s lacks %s", libraryName, name).Advise(installLibrary)
		}
	}
	return l, nil
}

// recent returns a function that older versions of the library lack, or 0.
func recent(name string) uintptr {
	address, _ := purego.Dlsym(purego.RTLD_DEFAULT, name)
	return address
}

// at returns what C has at an address.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// create calls a function that returns a pointer, or else sets errno. A function of 0 is one that the provider lacks.
//
//go:uintptrescapes
func (l *library) create(function uintptr, args ...uintptr) (uintptr, error) {
	if function == 0 {
		return 0, syscall.EOPNOTSUPP
	}
	runtime.LockOSThread() // each thread has its own errno
	defer runtime.UnlockOSThread()
	location, _, _ := purego.SyscallN(l.errnoLocation)
	errno := at[int32](location)
	*errno = int32(syscall.EIO) // for a provider that fails without a word
	made, _, _ := purego.SyscallN(function, args...)
	if made == 0 {
		return 0, syscall.Errno(*errno)
	}
	return made, nil
}

// do calls a function that returns 0 or the number of an error.
//
//go:uintptrescapes
func do(function uintptr, args ...uintptr) error {
	if function == 0 {
		return syscall.EOPNOTSUPP
	}
	result, _, _ := purego.SyscallN(function, args...)
	return errorOf(result)
}

func errorOf(result uintptr) error {
	if code := int32(result); code != 0 {
		return syscall.Errno(max(code, -code)) // some providers return it negated
	}
	return nil
}

// caller makes the calls that each message needs. A list of arguments escapes to the heap, so it has one to use again.
// An argument that is an address must be of something that the caller keeps on the heap.
type caller struct{ args [4]uintptr }

func (c *caller) call(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, c.args[:copy(c.args[:], args)]...)
	return result
}

func addressOf[T any](kept *T) uintptr { return uintptr(unsafe.Pointer(kept)) }
