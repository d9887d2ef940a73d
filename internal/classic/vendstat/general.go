package vendstat

import (
	"context"
	"fmt"
	"io"
	"strings"

	"ibkit/internal/attr/mlnx"
	"ibkit/umad"
)

// ReadGeneral asks a chip what it is.
func ReadGeneral(ctx context.Context, client *umad.Client, to umad.Address) (*mlnx.General, error) {
	if _, err := do(ctx, client, umad.ClassPortInfoRequest(to, mlnx.Class)); err != nil {
		return nil, err
	}
	data, err := do(ctx, client, umad.NewRequest(to, mlnx.GeneralInfo{}, 0))
	if err != nil {
		return nil, err
	}
	return mlnx.DecodeGeneral(data)
}

func writeGeneral(w io.Writer, g *mlnx.General) {
	year, monthAndDay, _ := strings.Cut(g.FirmwareDate, "-")
	month, day, _ := strings.Cut(monthAndDay, "-")
	fmt.Fprintf(w, "hw_dev_rev:  0x%04x\n", g.Revision)
	fmt.Fprintf(w, "hw_dev_id:   0x%04x\n", g.DeviceID)
	fmt.Fprintf(w, "hw_uptime:   0x%08x\n", g.Uptime)
	fmt.Fprintf(w, "fw_version:  %s\n", g.FirmwareVersion)
	fmt.Fprintf(w, "fw_build_id: 0x%04x\n", g.FirmwareBuildID)
	fmt.Fprintf(w, "fw_date:     %s/%s/%s\n", month, day, year)
	fmt.Fprintf(w, "fw_psid:     '%s'\n", g.PSID)
	fmt.Fprintf(w, "fw_ini_ver:  %d\n", int32(g.INIVersion))
	fmt.Fprintf(w, "sw_version:  %s\n", g.SoftwareVersion)
}
