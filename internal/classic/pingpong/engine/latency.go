package engine

import (
	"math/bits"
	"time"

	"ibkit/internal/classic/pingpong"
)

// precision is the number of bits of a time, after its highest, that choose its bucket.
const precision = 7

// histogram keeps any number of times in a fixed space.
type histogram struct {
	buckets       [(64 - precision) << precision]uint32
	samples       uint64
	sum           float64
	least, utmost time.Duration
}

func (h *histogram) add(d time.Duration) {
	if h.samples == 0 || d < h.least {
		h.least = d
	}
	h.utmost = max(h.utmost, d)
	h.samples++
	h.sum += float64(d)
	dropped := max(0, bits.Len64(uint64(d))-precision-1)
	h.buckets[dropped<<precision+int(d>>dropped)]++
}

// percentile returns the time that so many thousandths of the samples do not exceed.
func (h *histogram) percentile(thousandths uint64) time.Duration {
	rank := (h.samples*thousandths + 999) / 1000
	bucket := 0
	for seen := uint64(h.buckets[0]); seen < rank; seen += uint64(h.buckets[bucket]) {
		bucket++
	}
	dropped := max(0, bucket>>precision-1)
	start, width := time.Duration(bucket-dropped<<precision)<<dropped, time.Duration(1)<<dropped
	return min(max(start+width/2, h.least), h.utmost)
}

func (h *histogram) summary() *pingpong.Latency {
	if h.samples == 0 {
		return nil
	}
	return &pingpong.Latency{
		Samples: h.samples, Min: h.least, Mean: time.Duration(h.sum / float64(h.samples)), Max: h.utmost,
		P50: h.percentile(500), P90: h.percentile(900), P99: h.percentile(990), P999: h.percentile(999),
	}
}

// intervals follows the adapter's timestamps.
type intervals struct {
	stamps             uint64
	last               uint64
	least, utmost, sum uint64
}

func (v *intervals) add(stamp uint64) {
	cycles := stamp - v.last
	v.last = stamp
	v.stamps++
	switch v.stamps {
	case 1:
		return
	case 2:
		v.least = cycles
	}
	v.least, v.utmost = min(v.least, cycles), max(v.utmost, cycles)
	v.sum += cycles
}

func (v *intervals) summary() *pingpong.Cycles {
	if v.stamps < 2 {
		return nil
	}
	return &pingpong.Cycles{Min: v.least, Max: v.utmost, Mean: float64(v.sum) / float64(v.stamps-1)}
}
