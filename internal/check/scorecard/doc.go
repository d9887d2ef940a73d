// Package scorecard measures how often the checks are right. It holds only tests, which plant random faults on
// generated fabrics and compare the findings with what was planted. docs/dev/scorecard.md has the method and the figures.
//
//	go test ./internal/check/scorecard -v -trials 5000
//	go test ./internal/check/scorecard -v -seed 1234    # one trial, with its faults and its report
package scorecard
