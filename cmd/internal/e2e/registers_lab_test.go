//go:build lab

package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
)

// twinPortSwitch is a Quantum-2 with hosts in the cages 2/1 and 3/2.
const twinPortSwitch = `vendid=0x2c9
devid=0x101b
caguid=0x2c90300000010
Ca	1 "H-0002c90300000010"		# "node1 HCA-1"
[1]	"S-0002c90300000030"[3]		# lid 0 lmc 0 "leaf" lid 0 4xHDR

vendid=0x2c9
devid=0x101b
caguid=0x2c90300000020
Ca	1 "H-0002c90300000020"		# "node2 HCA-1"
[1]	"S-0002c90300000030"[6]		# lid 0 lmc 0 "leaf" lid 0 4xHDR

vendid=0x2c9
devid=0xd2f2
switchguid=0x2c90300000030
Switch	8 "S-0002c90300000030"		# "leaf"
[3]	"H-0002c90300000010"[1]		# "node1 HCA-1" lid 0 4xHDR
[6]	"H-0002c90300000020"[1]		# "node2 HCA-1" lid 0 4xHDR
`

// noisePort is a local port all of whose registers are noise. All pages of one register have the same, since mstreg
// prints every page's fields whichever page it was asked for.
const noisePort register.LocalPort = 0xc8

// noisyRegisters is added to lab/example.regs. Local ports 5 and 7 are noise too, but for what makes them optical cables.
const noisyRegisters = `
switch 9020 = 0:noise 0:0000d2f2 8:00000257 3f:00 44:0000 48:0000 4c:0000
switch 9021 = 0:noise
switch 900a = 4:noise
switch 9001 = 0:noise
switch 9003 = 4:noise
switch 9007 = 0:noise
switch 500a 1:c8 = 2:noise
switch 504a 1:c8 = 2:noise
switch 5002 1:c8 = 0:noise
switch 5008 1:c8 = 2:noise
switch 5031 1:c8 = 4:noise
switch 503e 1:c8 = 0:noise
switch 902b 1:c8 = 2:noise

switch 500a 1:05 = 2:0006
switch 500a 1:07 = 2:0003
switch 500a 1:0d = 2:0004
switch 902b 1:05 = 3:10
switch 902b 1:05 3:02 = 3:12
switch 5002 1:05 = 3:04 4:00040002 8:00050002 c:00060002 10:00070002
`

func noisyCable(local string, form string) string {
	lines := `
switch 5008 1:LP 3:16 = 8:noise 8:00000000
switch 5008 1:LP 3:23 = 8:noise 8:00 10:00 18:00
switch 5031 1:LP 7:03 = 4:noise 4:00000003 8:00 c:11 e:FORM 90:0d8b002f 94:0d8b0070 a6:1f b8:'21042700
switch 5031 1:LP 7:03 = 1c:'Vendor_LP_______ 2c:'Part-LP_________ 3c:00004132 44:'Serial-LP_______
switch 5031 1:LP 7:03 = 88:5000f600 8c:88b87918 98:109a0abe
switch 5031 1:LP 4:00 7:03 = 90:0005fff3
`
	return strings.NewReplacer("LP", local, "FORM", form).Replace(lines)
}

// TestLabRegisters has NVIDIA's tools and ibkit decode the same random bytes. Only the kernel hands those tools the whole of
// a long register. The virtual machine is slow, so the other comparisons are made without it.
func TestLabRegisters(t *testing.T) {
	t.Run("kernel", func(t *testing.T) { judgeRegisters(t, true, (*mstJudge).counters, (*mstJudge).diagnosticPages) })
	t.Run("plain", func(t *testing.T) {
		judgeRegisters(t, false, (*mstJudge).portRegisters, (*mstJudge).chassisRegisters, (*mstJudge).cables)
	})
}

func judgeRegisters(t *testing.T, kernel bool, parts ...func(*mstJudge)) {
	dir := t.TempDir()
	options := labtest.Options{Kernel: kernel}
	if os.Getenv("LAB_RUN") == "" {
		example, err := os.ReadFile(labtest.Path(t, "lab/example.regs"))
		if err != nil {
			t.Fatal(err)
		}
		regs := string(example) + noisyRegisters + noisyCable("05", "08") + noisyCable("07", "00")
		for name, text := range map[string]string{"topology": twinPortSwitch, "regs": regs} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		options.Wire, options.Flags = "-registers "+filepath.Join(dir, "regs"), []string{"--topology", filepath.Join(dir, "topology")}
	}
	labtest.Run(t, options, func(l *labtest.Lab) {
		client, err := umad.Open(umad.DefaultHost(), umad.Config{Writable: true, Timeout: 5 * time.Second})
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
		if err != nil {
			t.Fatal(err)
		}
		leaf := f.Switches()[0]
		j := &mstJudge{Lab: l, client: client, fabric: f, to: umad.ByLID(leaf.Port(0).LID()), layouts: fewLayouts(l)}
		for _, part := range parts {
			part(j)
		}
	})
}

func (j *mstJudge) cables() {
	leaf := j.fabric.Switches()[0]
	j.sameAsMstlink(leaf.Port(6), "3/2")
	j.sameAsMstlink(leaf.Port(3), "2/1")
	j.sameBlink(leaf.Port(6), "local_port=5,led_type=2")
	j.sameBlink(leaf.Port(3), "local_port=7,led_type=0")
}

type mstJudge struct {
	*labtest.Lab
	client  *umad.Client
	fabric  *fabric.Fabric
	to      umad.Address
	layouts string
}

// fewLayouts copies mstflint's layouts without the registers that ibkit does not read. mstreg then starts far sooner.
func fewLayouts(l *labtest.Lab) string {
	read := []register.ID{
		register.PMLP, register.PPCNT, register.PLIB, register.PDDR, register.PPHCR, register.PLLP, register.MFCR,
		register.MFSM, register.FORE, register.MTMP, register.MGIR, register.MSGI, register.MLCR,
	}
	var names, numbers []string
	for _, id := range read {
		names, numbers = append(names, id.String()), append(numbers, fmt.Sprintf("%s=%#x", id.String(), uint16(id)))
	}
	l.Must(fmt.Sprintf(`sed -E -e '/<node name="access_reg_summary_ext"/,/<.node>/ { /<field/ { /selected_by="(%s)"/!d } }' \
		-e '/<node name="access_reg_summary_ctrl_ext"/,/<.node>/ s/ enum="[^"]*"/ enum="%s"/' \
		$LAB_CACHE/mstflint/usr/share/mstflint/prm_dbs/switch/ext/register_access_table.adb >$SCRATCH/few.adb`,
		strings.Join(names, "|"), strings.Join(numbers, ",")))
	return filepath.Join(l.Dir, "few.adb")
}

// fields is what mstreg printed of a register.
type fields struct {
	t      *testing.T
	id     register.ID
	values map[string]uint64
}

var mstregField = regexp.MustCompile(`(?m)^(\S+) +\| 0x([0-9a-f]+)`)

func (j *mstJudge) mstreg(id register.ID, indexes string) fields {
	line := fmt.Sprintf("timeout 300 mst mstreg -d lid-%d -a %s --reg_name %s --get", j.to.LID, j.layouts, id)
	if indexes != "" {
		line += " --indexes " + indexes
	}
	got := fields{j.T, id, map[string]uint64{}}
	for _, match := range mstregField.FindAllStringSubmatch(j.Must(line), -1) {
		got.values[match[1]], _ = strconv.ParseUint(match[2], 16, 64)
	}
	return got
}

func (f fields) get(name string) uint64 {
	value, printed := f.values[name]
	if !printed {
		f.t.Errorf("mstreg printed no %s in %s", name, f.id)
	}
	return value
}

type unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int
}

func sameField[T unsigned](f fields, name string, ours T) {
	f.t.Helper()
	if theirs := f.get(name); uint64(ours) != theirs {
		f.t.Errorf("%s %s: we read %#x, mstreg %#x", f.id, name, uint64(ours), theirs)
	}
}

func (f fields) wide(name string, ours uint64) {
	sameField(f, name+"_high", ours>>32)
	sameField(f, name+"_low", ours&math.MaxUint32)
}

func (f fields) words(name string, ours []byte) {
	for i := range len(ours) / 4 {
		sameField(f, fmt.Sprintf("%s[%d]", name, i), binary.BigEndian.Uint32(ours[4*i:]))
	}
}

func (f fields) bit(name string, ours bool) { sameField(f, name, map[bool]int{true: 1}[ours]) }

func (f fields) ber(name string, ours register.BERCode) {
	sameField(f, name+"_ber_coef", ours&0xf)
	sameField(f, name+"_ber_magnitude", ours>>8)
}

func (f fields) fans(name string, ours register.FanSet) {
	sameField(f, name, ours&0x3ff)
	sameField(f, name+"_msb", ours>>10)
}

func readRegister[T any](j *mstJudge, q register.Query[T]) T {
	reply, err := j.client.Do(j.T.Context(), q.Request(j.to))
	if err != nil {
		j.T.Fatal(err)
	}
	value, err := q.Decode(reply.Data)
	if err != nil {
		j.T.Fatal(err)
	}
	return value
}

const noiseIndex = "local_port=0xc8,lp_msb=0"

func (j *mstJudge) portRegisters() {
	sameField(j.mstreg(register.PLIB, noiseIndex), "ib_port", readRegister(j, register.PortMapOf(noisePort)).Port)

	f, label := j.mstreg(register.PLLP, noiseIndex), readRegister(j, register.PanelLabelOf(noisePort))
	sameField(f, "label_port", label.Cage)
	sameField(f, "ipil_num", label.Half)
	sameField(f, "split_num", label.Split)
	sameField(f, "split_stat", label.SplitBits)

	f, lanes := j.mstreg(register.PMLP, noiseIndex+",plane_ind=0"), readRegister(j, register.LaneMapOf(noisePort))
	sameField(f, "width", lanes.Width)
	f.bit("rxtx", lanes.Separate)
	lanes.Separate = true
	for i := range register.ModuleLanes {
		transmit, receive := lanes.Lane(i)
		sameField(f, fmt.Sprint("tx_lane_", i), transmit)
		sameField(f, fmt.Sprint("rx_lane_", i), receive)
	}

	f, bins := j.mstreg(register.PPHCR, noiseIndex+",plane_ind=0,pnat=0,port_type=0,hist_type=0"), readRegister(j, register.BinsOf(noisePort))
	sameField(f, "active_hist_type", bins.Code)
	sameField(f, "num_of_bins", bins.Count)
	for i := range 16 { // mstflint 4.31 knows 16 bins, and four bits of their bounds
		fewest, most := bins.Range(i)
		sameField(f, fmt.Sprint("low_val_", i), fewest&0xf)
		sameField(f, fmt.Sprint("high_val_", i), most&0xf)
	}
}

func (j *mstJudge) counters() {
	f := j.mstreg(register.PPCNT, noiseIndex+",pnat=0,port_type=0,grp=0x16,plane_ind=0,swid=0,prio_tc=0,grp_profile=0,lp_gl=0")
	s := readRegister(j, register.StatisticsOf(noisePort))
	f.wide("time_since_last_clear", s.Milliseconds)
	f.wide("phy_received_bits", s.ReceivedBits)
	f.wide("phy_symbol_errors", s.SymbolErrors)
	f.wide("phy_corrected_bits", s.CorrectedBits)
	f.wide("phy_effective_errors", s.EffectiveErrors)
	for i, count := range s.RawErrors {
		f.wide(fmt.Sprint("phy_raw_errors_lane", i), count)
	}
	f.ber("raw", s.RawBER)
	f.ber("effective", s.EffectiveBER)
	f.ber("symbol", s.SymbolBER)
	events := readRegister(j, register.LinkEventsOf(noisePort))
	sameField(f, "link_down_events", events.Downs)
	sameField(f, "successful_recovery_events", events.Recoveries)
	for i, count := range readRegister(j, register.HistogramOf(noisePort)).Codewords {
		sameField(f, fmt.Sprintf("hist[%d]_hi", i), count>>32)
		sameField(f, fmt.Sprintf("hist[%d]_lo", i), count&math.MaxUint32)
	}
}

func (j *mstJudge) diagnosticPages() {
	f := j.mstreg(register.PDDR, noiseIndex+",pnat=0,port_type=0,page_select=3,plane_ind=0,module_ind_type=0")
	operation := readRegister(j, register.OperationOf(noisePort))
	sameField(f, "phy_mngr_fsm_state", operation.State)
	sameField(f, "fec_mode_active", operation.FEC)

	advice, end := readRegister(j, register.TroubleshootingOf(noisePort)), readRegister(j, register.MessageEndOf(noisePort))
	sameField(f, "monitor_opcode", advice.Code)
	f.words("status_message", append(advice.Message[:], end.Message[:]...))

	down := readRegister(j, register.LinkDownOf(noisePort))
	sameField(f, "down_blame", down.Blame)
	sameField(f, "down_intent", down.Intent)
	sameField(f, "local_reason_opcode", down.LocalReason)
	sameField(f, "remote_reason_opcode", down.RemoteReason)

	flags := readRegister(j, register.FlagsOf(noisePort))
	f.bit("mod_fw_fault", flags.ModuleFault)
	f.bit("dp_fw_fault", flags.DataPathFault)
	for name, ours := range map[string]uint8{
		"temp_flags": flags.Temperature, "vcc_flags": flags.Voltage, "tx_fault": flags.TransmitFault, "tx_los": flags.TransmitSignalLost,
		"tx_cdr_lol": flags.TransmitLockLost, "rx_los": flags.ReceiveSignalLost, "rx_cdr_lol": flags.ReceiveLockLost,
	} {
		sameField(f, name, ours)
	}
	for i, level := range []string{"hi_al", "lo_al", "hi_war", "lo_war"} {
		sameField(f, "tx_power_"+level, flags.Transmit[i])
		sameField(f, "tx_bias_"+level, flags.Bias[i])
		sameField(f, "rx_power_"+level, flags.Receive[i])
	}
	sameModule(f, readRegister(j, register.ModuleOf(noisePort)))
}

func sameModule(f fields, m register.Module) {
	for name, ours := range map[string]uint16{
		"cable_technology": uint16(m.Technology), "cable_type": uint16(m.Type), "cable_length": uint16(m.Length),
		"cable_identifier": uint16(m.Form), "temperature": uint16(m.Temperature), "voltage": m.Voltage,
		"temperature_high_th": uint16(m.TemperatureHigh), "temperature_low_th": uint16(m.TemperatureLow),
		"voltage_high_th": m.VoltageHigh, "voltage_low_th": m.VoltageLow, "rx_power_high_th": m.ReceiveHigh, "rx_power_low_th": m.ReceiveLow,
		"tx_power_high_th": m.TransmitHigh, "tx_power_low_th": m.TransmitLow, "tx_bias_high_th": m.BiasHigh, "tx_bias_low_th": m.BiasLow,
		"wavelength": m.Wavelength, "tx_bias_scaling_factor": uint16(m.BiasScale), "monitor_cap_mask": uint16(m.Monitors),
	} {
		sameField(f, name, ours)
	}
	f.words("vendor_name", m.Vendor[:])
	f.words("vendor_pn", m.Part[:])
	f.words("vendor_sn", m.Serial[:])
	sameField(f, "vendor_rev", binary.BigEndian.Uint32(m.Revision[:]))
	sameField(f, "fw_version", m.Firmware)
	sameField(f, "date_code_hi", binary.BigEndian.Uint32(m.Date[:]))
	if day := binary.BigEndian.Uint16(m.Date[4:]); uint64(day) != f.get("date_code_lo")>>16 {
		f.t.Errorf("the day: we read %#x, mstreg %#x", day, f.get("date_code_lo"))
	}
	for i := range register.ModuleLanes {
		sameField(f, fmt.Sprint("rx_power_lane", i), m.Receive[i])
		sameField(f, fmt.Sprint("tx_power_lane", i), m.Transmit[i])
		sameField(f, fmt.Sprint("tx_bias_lane", i), m.Bias[i])
	}
}

func (j *mstJudge) chassisRegisters() {
	f, general := j.mstreg(register.MGIR, ""), readRegister(j, register.GeneralOf())
	sameField(f, "hw_dev_id", general.Chip)
	sameField(f, "uptime", general.Uptime)
	for i, name := range []string{"extended_major", "extended_minor", "extended_sub_minor"} {
		sameField(f, name, general.Firmware[i])
	}
	for i, c := range general.PSID {
		sameField(f, fmt.Sprintf("psid[%d]", i), c)
	}

	f, product := j.mstreg(register.MSGI, ""), readRegister(j, register.ProductOf())
	f.words("serial_number", product.Serial[:])
	f.words("part_number", product.Part[:])
	f.words("product_name", product.Name[:])
	sameField(f, "revision", binary.BigEndian.Uint32(product.Revision[:]))

	f, sensor := j.mstreg(register.MTMP, "sensor_index=0,slot_index=0,asic_index=0,ig=0,i=0"), readRegister(j, register.ChipSensor())
	sameField(f, "temperature", sensor.Now)
	sameField(f, "max_temperature", sensor.Highest)
	sameField(f, "temperature_threshold_hi", sensor.Limit)

	j.mstreg(register.MFCR, "").fans("tacho_active", readRegister(j, register.FansOf()).Fitted)
	sameField(j.mstreg(register.MFSM, "tacho=11"), "rpm", readRegister(j, register.FanSpeedOf(11)).RPM)
	f, faults := j.mstreg(register.FORE, ""), readRegister(j, register.FanFaultsOf())
	f.fans("fan_under_limit", faults.TooSlow)
	f.fans("fan_over_limit", faults.TooFast)
}

var decimal = regexp.MustCompile(`-?\d+(\.\d+)?(E-\d+)?`)

// sameAsMstlink finds a port by its label, as mstlink does, and compares what the two make of its registers.
func (j *mstJudge) sameAsMstlink(p *fabric.Port, label string) {
	t := j.T
	reading, err := physical.Read(t.Context(), j.client, j.fabric, physical.Options{Ports: []*fabric.Port{p}, Details: true})
	if err != nil || reading.Module(p) == nil || reading.Label(p).String() != label {
		t.Fatalf("port %s has the label %q: %v, %+v", label, reading.Label(p), err, reading)
	}
	var printed struct {
		Result struct{ Output map[string]map[string]any }
	}
	out := j.Must(fmt.Sprintf("timeout 600 mst mstlink -d lid-%d -p %s -m -c --rx_fec_histogram --show_histogram --json", j.to.LID, label))
	if err := json.Unmarshal([]byte(out), &printed); err != nil {
		t.Fatalf("%v in:\n%s", err, out)
	}
	theirs := map[string]string{}
	for _, section := range printed.Result.Output {
		for name, value := range section {
			theirs[name] = fmt.Sprint(value)
		}
	}
	near := func(name string, within float64, ours ...float64) {
		numbers := decimal.FindAllString(strings.ReplaceAll(theirs[name], "..", " "), -1)
		same := slices.EqualFunc(numbers, ours, func(text string, value float64) bool {
			number, _ := strconv.ParseFloat(text, 64)
			return math.Abs(number-value) <= within
		})
		if !same {
			t.Errorf("port %s, %s: we read %v, mstlink %q", label, name, ours, theirs[name])
		}
	}

	port, m := reading.Port(p), reading.Module(p)
	for name, ours := range map[string]string{
		"Vendor Name": m.Vendor, "Vendor Part Number": m.Part, "Vendor Serial Number": m.Serial, "Rev": m.Revision,
		"FW Version": *m.Firmware, "Identifier": m.Form.String(), "Recommendation": port.Details.Advice.Message,
	} {
		if strings.ReplaceAll(ours, " ", "") != strings.ReplaceAll(theirs[name], " ", "") {
			t.Errorf("port %s, %s: we read %q, mstlink %q", label, name, ours, theirs[name])
		}
	}
	s := port.Signal
	near("Time Since Last Clear [Min]", 0.1, s.Period.Minutes())
	near("Raw Physical BER", 0, float64(*s.RawBER))
	near("Effective Physical BER", 0, float64(*s.EffectiveBER))
	near("Symbol BER", 0, float64(*s.SymbolBER))
	near("Effective Physical Errors", 0, float64(s.EffectiveErrors))
	near("Symbol Errors", 0, float64(s.SymbolErrors))
	near("Transfer Distance [m]", 0.01, *m.LengthMetres)
	near("Wavelength [nm]", 0, float64(*m.WavelengthNanometres))
	near("Temperature [C]", 1, withLimits(m.Limits.Temperature, *m.Temperature)...)
	near("Voltage [mV]", 0.1, 1000*float64(*m.Voltage), 1000*float64(m.Limits.Voltage.Low), 1000*float64(m.Limits.Voltage.High))
	var receive, transmit []register.DBm
	var bias []register.Milliamps
	var rawErrors []float64
	for i, lane := range m.Lanes {
		receive, transmit, bias = append(receive, *lane.Receive), append(transmit, *lane.Transmit), append(bias, *lane.Bias)
		rawErrors = append(rawErrors, float64(s.RawErrors[i]))
	}
	near("Raw Physical Errors Per Lane", 0, rawErrors...)
	near("Rx Power Current [dBm]", 0.002, withLimits(m.Limits.Receive, receive...)...)
	near("Tx Power Current [dBm]", 0.002, withLimits(m.Limits.Transmit, transmit...)...)
	near("Bias Current [mA]", 0.002, withLimits(m.Limits.Bias, bias...)...)
	for i, bin := range port.Details.Histogram.Bins {
		want := slices.Compact([]float64{float64(bin.Fewest), float64(bin.Most)})
		near(fmt.Sprint("Bin ", i), 0, append(want, float64(bin.Codewords))...)
	}
}

func withLimits[T ~float64](limits *physical.Range[T], readings ...T) (numbers []float64) {
	for _, value := range append(readings, limits.Low, limits.High) {
		numbers = append(numbers, float64(value))
	}
	return numbers
}

// sameBlink compares the last Set of each, which is mstreg's write after its read.
func (j *mstJudge) sameBlink(p *fabric.Port, indexes string) {
	j.Must(fmt.Sprintf("timeout 300 mst mstreg -d lid-%d -a %s --reg_name MLCR --indexes %s,lp_msb=0,els_led_num=0 --set beacon_duration=300 --yes",
		j.to.LID, j.layouts, indexes))
	theirs := slices.DeleteFunc(j.Sets(), func(r labtest.Traced) bool { return r.Attribute != "ff52" })
	blink, err := physical.PrepareBlink(j.T.Context(), j.client, j.fabric, p, 5*time.Minute)
	if err == nil {
		err = blink.Send(j.T.Context(), j.client)
	}
	ours := j.Sets()
	if err != nil || len(ours) != 1 || ours[0] != theirs[len(theirs)-1] {
		j.T.Errorf("%v: we sent %v, mstreg %v", err, ours, theirs)
	}
}
