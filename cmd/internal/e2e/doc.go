// Package e2e tests whole commands. Files that end in _lab_test.go need the lab and the build tag
// "lab"; the others need only Go.
package e2e
