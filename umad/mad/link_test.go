package mad

import "testing"

func TestActiveSpeed(t *testing.T) {
	extended := PortInfo{CapabilityMask: CapExtendedSpeeds}
	second := PortInfo{CapabilityMask: CapExtendedSpeeds | CapHasMask2, CapabilityMask2: Cap2ExtendedSpeeds2}
	invalidMask2 := PortInfo{CapabilityMask: CapExtendedSpeeds, CapabilityMask2: Cap2ExtendedSpeeds2}
	fdr10 := &MlnxExtPortInfo{LinkSpeedActive: 1}
	for _, c := range []struct {
		port, base PortInfo
		vendor     *MlnxExtPortInfo
		want       string
		gbps       float64
	}{
		{PortInfo{LinkSpeedActive: 1}, PortInfo{}, nil, "SDR", 10},
		{PortInfo{LinkSpeedActive: 2}, PortInfo{}, fdr10, "DDR", 20},
		{PortInfo{LinkSpeedActive: 4}, PortInfo{}, fdr10, "FDR10", 40},
		{PortInfo{LinkSpeedActive: 4, LinkSpeedExtActive: 1}, extended, fdr10, "FDR", 56},
		{PortInfo{LinkSpeedActive: 4, LinkSpeedExtActive: 8}, PortInfo{}, nil, "QDR", 40},
		{PortInfo{LinkSpeedExtActive: 8}, extended, nil, "NDR", 400},
		{PortInfo{LinkSpeedExtActive: 8, LinkSpeedExtActive2: 1}, second, nil, "XDR", 800},
		{PortInfo{LinkSpeedExtActive: 8, LinkSpeedExtActive2: 1}, invalidMask2, nil, "NDR", 400},
		{PortInfo{LinkSpeedExtActive2: 2}, second, nil, "unknown(2)", 0},
		{PortInfo{LinkSpeedActive: 8}, PortInfo{}, nil, "unknown(8)", 0},
	} {
		c.port.LinkWidthActive, c.port.PortState = Width4x, PortActive
		if link := LinkOf(&c.port, &c.base, c.vendor); link.Speed.String() != c.want || link.NominalGbps() != c.gbps {
			t.Errorf("got %s at %g Gb/s, want %s at %g", link.Speed, link.NominalGbps(), c.want, c.gbps)
		}
	}
}

func TestLinkOfDownAndRestrictedPorts(t *testing.T) {
	port := PortInfo{
		CapabilityMask: CapExtendedSpeeds, PortState: PortDown, LinkWidthActive: Width4x, LinkSpeedActive: 4,
		LinkWidthEnabled: WidthMask(Width2x | Width4x), LinkSpeedEnabled: 7, LinkSpeedExtSupported: 7, LinkSpeedExtEnabled: ExtSpeedsOff,
	}
	link := LinkOf(&port, &port, nil)
	if link.Width != 0 || link.Speed != 0 {
		t.Errorf("a down port runs at %s %s", link.Width, link.Speed)
	}
	if link.WidthsEnabled.Best() != Width4x || link.SpeedsEnabled.Best() != QDR || link.SpeedsSupported.Best() != HDR {
		t.Errorf("got %+v", link)
	}
}
