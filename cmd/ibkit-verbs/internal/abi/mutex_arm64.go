package abi

type mutex [6]uint64
