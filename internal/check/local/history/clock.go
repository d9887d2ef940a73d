package history

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Clock is the host and the moment of a run.
type Clock struct {
	Host   string        `json:"host"`
	Boot   string        `json:"boot"` // differs for each boot; "" if it is not known
	Uptime time.Duration `json:"uptime_ns"`
	Time   time.Time     `json:"time"`
}

// Now reads this machine's clocks. What cannot be read stays empty, and the rest tells nearly as much.
func Now() Clock {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime)
	return Clock{Host: host, Boot: strings.TrimSpace(string(boot)), Uptime: time.Duration(uptime.Nano()), Time: time.Now().UTC()}
}

// since needs the time of day, which can be set, only across a reboot.
func (c Clock) since(earlier Clock) (elapsed time.Duration, rebooted bool) {
	if c.Boot == earlier.Boot && c.Uptime >= earlier.Uptime {
		return c.Uptime - earlier.Uptime, false
	}
	return max(c.Time.Sub(earlier.Time), c.Uptime), true
}

// sameHost allows for containers, which have names of their own and share the boot.
func (c Clock) sameHost(other Clock) bool {
	return c.Host == other.Host || c.Boot != "" && c.Boot == other.Boot
}
