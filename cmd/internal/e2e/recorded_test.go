package e2e

import (
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestRecordedOutputOfRdmaCore(t *testing.T) { labtest.Replay(t) }
