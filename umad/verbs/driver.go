package verbs

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// The members of enum rdma_driver_id that need more than an empty request.
const (
	driverMLX5  = 1
	driverIRDMA = 9
	driverEFA   = 17
)

// driver is what has to be known of a kernel driver without its provider library.
type driver struct {
	id      uint32
	modules []string // the drivers that sysfs names for the underlying device
	// firmware formats three 16-bit parts of the firmware number. Where it is empty, sysfs has the text.
	firmware string
}

var drivers = [...]driver{
	{driverMLX5, []string{"mlx5_core", "mlx5_core.sf"}, "%d.%d.%04d"},
	{2, []string{"mlx4_core"}, "%d.%d.%03d"},
	{4, []string{"cxgb4"}, ""},
	{5, []string{"ib_mthca"}, "%d.%d.%d"},
	{6, []string{"bnxt_en"}, ""},
	{driverIRDMA, []string{"ice", "i40e", "idpf", "iavf"}, ""},
	{10, []string{"vmw_pvrdma"}, "%d.%d.%03d"},
	{11, []string{"qede"}, ""},
	{12, []string{"hns3"}, "%d.%d.%03d"},
	{14, nil, "%d.%d.%d"}, // rxe
	{15, []string{"hfi1"}, "%d.%d.%d"},
	{16, []string{"ib_qib"}, "%d.%d.%d"},
	{driverEFA, []string{"efa"}, ""},
	{18, nil, "%d.%d.%d"}, // siw
	{19, []string{"erdma"}, "%d.%d.%d"},
	{20, []string{"mana"}, ""},
}

func driverWithID(id uint32) driver {
	for _, d := range drivers {
		if d.id == id {
			return d
		}
	}
	return driver{id: id}
}

// driverOfModule is for kernels whose netlink does not tell. An unknown module gives id 0.
func driverOfModule(name string) driver {
	for _, d := range drivers {
		if slices.Contains(d.modules, name) {
			return d
		}
	}
	return driver{}
}

func (d driver) firmwareText(number uint64) string {
	switch {
	case d.id == driverEFA: // it leaves the sysfs file empty
		return fmt.Sprintf("%d.%d.%d.%d", uint8(number), uint8(number>>8), uint8(number>>16), uint8(number>>24))
	case d.firmware == "":
		return ""
	}
	return fmt.Sprintf(d.firmware, uint16(number>>32), uint16(number>>16), uint16(number))
}

// mlx5Context is struct mlx5_ib_alloc_ucontext_req_v2.
type mlx5Context struct {
	Doorbells, LowLatencyDoorbells uint32
	_                              [8]byte
	MaxCQEVersion                  uint8
	_                              [7]byte
	LibraryCaps                    uint64
}

// irdmaContext is struct irdma_alloc_ucontext_req.
type irdmaContext struct {
	_       uint32
	Version uint8
	_       [3]byte
	Mask    uint64
}

// efaContext is struct efa_ibv_alloc_ucontext_cmd.
type efaContext struct {
	Mask uint32
	_    uint32
}

// contextRequests lists the driver data to try with GET_CONTEXT, newest kernel first.
func (d driver) contextRequests() [][]byte {
	switch d.id {
	case driverMLX5:
		const smallPages, pagesOnDemand = 1, 2
		request := pack(mlx5Context{Doorbells: 16, LowLatencyDoorbells: 4, MaxCQEVersion: 1, LibraryCaps: smallPages | pagesOnDemand})
		return [][]byte{request, request[:24], request[:16]}
	case driverIRDMA:
		const rawAttributes, newWQEFormat = 1, 8 // third-generation hardware insists on the latter
		const mask = rawAttributes | newWQEFormat
		return [][]byte{pack(irdmaContext{Version: 5, Mask: mask}), pack(irdmaContext{Version: 4, Mask: mask})}
	case driverEFA:
		const knowsTxBatch, knowsMinSQ = 1, 2 // a device with such a limit refuses those who do not know of it
		return [][]byte{pack(efaContext{Mask: knowsTxBatch | knowsMinSQ})}
	}
	return [][]byte{nil, make([]byte, 8)}
}

// deviceReplySize is the room for the driver's part of the reply to QUERY_DEVICE. Most refuse any.
func (d driver) deviceReplySize() int {
	if d.id == driverMLX5 {
		return 104
	}
	return 0
}

// pack lays out a struct of fixed size for the kernel.
func pack[T any](value T) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, value) // fails only for a type of no fixed size
	return data
}
