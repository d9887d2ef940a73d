package cable

import (
	"testing"

	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
)

func TestHotModuleWithoutALinkIsAFinding(t *testing.T) {
	tree := twinPortTree(2)
	down := tree.Spines[0].Port(8)
	const degree = 256
	hot := register.Module{Type: register.Transceiver, Temperature: 90 * degree, TemperatureHigh: 80 * degree}
	fabrictest.Plant(tree.Capture, down, register.ModuleOf(fabrictest.LocalPort(down)), hot)
	r, p := readerOf(t, tree, down)
	screenOf(t, r, p, "Down", "the module in cage 4 of spine001 is at 90 C, above the module's limit of 80 C")
}
