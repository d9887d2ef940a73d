//go:build !arm64

package abi

type mutex [5]uint64
