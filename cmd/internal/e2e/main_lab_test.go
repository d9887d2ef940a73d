//go:build lab

package e2e

import (
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }
