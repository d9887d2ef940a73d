package rdmacm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"ibkit/internal/fault"
	"ibkit/umad/sysfs"
)

// The C compiler holds each size, offset and constant to the kernel's header.
func TestLayoutsMatchTheHeader(t *testing.T) {
	if err := compile("struct rdma_ucm_ece recent;"); err != nil {
		t.Skipf("needs gcc and the headers of Linux 5.8 or later: %v", err)
	}
	var source strings.Builder
	equal := func(expression string, want int) {
		fmt.Fprintf(&source, "_Static_assert(%s == %d, \"\");\n", expression, want)
	}
	for _, layout := range []struct {
		ours            any
		theirs, members string // a member for each named field
	}{
		{header{}, "rdma_ucm_cmd_hdr", "cmd in out"},
		{createID{}, "rdma_ucm_create_id", "uid response ps"},
		{idRequest{}, "rdma_ucm_destroy_id", "response id"},
		{idRequest{}, "rdma_ucm_query", "response id"},
		{bindIP{}, "rdma_ucm_bind_ip", "addr id"},
		{resolveIP{}, "rdma_ucm_resolve_ip", "src_addr dst_addr id timeout_ms"},
		{resolveRoute{}, "rdma_ucm_resolve_route", "id timeout_ms"},
		{listen{}, "rdma_ucm_listen", "id backlog"},
		{setOption{}, "rdma_ucm_set_option", "optval id level optname optlen"},
		{connParam{}, "rdma_ucm_conn_param", "qp_num private_data private_data_len responder_resources initiator_depth retry_count rnr_retry_count valid"},
		{connect{}, "rdma_ucm_connect", "conn_param id"},
		{accept{}, "rdma_ucm_accept", "uid conn_param id"},
		{reject{}, "rdma_ucm_reject", "id private_data_len private_data"},
		{eventReply{}, "rdma_ucm_event_resp", "id event status param.conn"},
		{userPath{}, "ib_user_path_rec", "dgid sgid dlid slid mtu pkey hop_limit traffic_class sl rate"},
		{routeReply{}, "rdma_ucm_query_route_resp", "node_guid ib_route[0] src_addr dst_addr num_paths port_num ibdev_index"},
		{socketAddress{}, "sockaddr_in6", "sin6_family sin6_port sin6_flowinfo sin6_addr sin6_scope_id"},
	} {
		members, offset := strings.Fields(layout.members), 0
		for field := range reflect.TypeOf(layout.ours).Fields() {
			size := binary.Size(reflect.Zero(field.Type).Interface())
			if field.Name != "_" {
				equal(fmt.Sprintf("__builtin_offsetof(struct %s, %s)", layout.theirs, members[0]), offset)
				equal(fmt.Sprintf("sizeof(((struct %s *)0)->%s)", layout.theirs, members[0]), size)
				members = members[1:]
			}
			offset += size
		}
		equal("sizeof(struct "+layout.theirs+")", offset)
	}
	for name, number := range map[string]command{
		"CREATE_ID": commandCreateID, "DESTROY_ID": commandDestroyID, "BIND_IP": commandBindIP, "RESOLVE_IP": commandResolveIP,
		"RESOLVE_ROUTE": commandResolveRoute, "QUERY_ROUTE": commandQueryRoute, "CONNECT": commandConnect, "LISTEN": commandListen,
		"ACCEPT": commandAccept, "REJECT": commandReject, "DISCONNECT": commandDisconnect, "GET_EVENT": commandGetEvent,
		"SET_OPTION": commandSetOption,
	} {
		equal("RDMA_USER_CM_CMD_"+name, int(number))
	}
	equal("RDMA_PS_TCP", portSpaceTCP)
	equal("RDMA_OPTION_ID_AFONLY", optionOneFamily)
	if err := compile(source.String()); err != nil {
		t.Error(err)
	}
}

func compile(source string) error {
	gcc := exec.Command("gcc", "-fsyntax-only", "-xc", "-")
	gcc.Stdin = strings.NewReader("#include <rdma/rdma_user_cm.h>\n" + source)
	if out, err := gcc.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func TestWhyTheDeviceDoesNotOpen(t *testing.T) {
	loaded := fstest.MapFS{"class/misc/rdma_cm/dev": {Data: []byte("10:58\n")}}
	for _, c := range []struct {
		files       fstest.MapFS
		cause, kind error
		advice      string
	}{
		{fstest.MapFS{}, os.ErrNotExist, fault.NoModule, "modprobe rdma_ucm"},
		{loaded, os.ErrNotExist, fault.NoAdapter, "--device /dev/infiniband/rdma_cm"},
		{loaded, os.ErrPermission, fault.Permission, "0666"},
	} {
		if err := explain(sysfs.Tree{FS: c.files}, c.cause); !errors.Is(err, c.kind) || !strings.Contains(fault.AdviceOf(err), c.advice) {
			t.Errorf("%v: got %v (%s), want %v and %q", c.cause, err, fault.AdviceOf(err), c.kind, c.advice)
		}
	}
	if _, err := Open(sysfs.Tree{FS: loaded}); !errors.Is(err, fault.NoAdapter) || strings.Contains(fault.AdviceOf(err), "--demo") {
		t.Errorf("without adapters: %v (%s)", err, fault.AdviceOf(err))
	}
}
