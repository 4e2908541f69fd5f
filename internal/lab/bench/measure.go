//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// usage is what a command took, and what it printed.
type usage struct {
	Seconds, CPUSeconds float64
	// Megabytes is the peak memory of the largest of its processes.
	Megabytes float64

	stdout, stderr string
}

func (u usage) milliseconds() float64 { return 1000 * u.Seconds }

// measureFlag makes this program call measureChild.
const measureFlag = "-measure-child"

// measureChild runs a command, and writes its usage to a file.
// It runs in a small process of its own, since a child's peak memory starts from that of its parent.
func measureChild(file string, command []string) error {
	cmd := exec.CommandContext(context.Background(), command[0], command[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	text, err := json.Marshal(usage{
		Seconds:    time.Since(start).Seconds(),
		CPUSeconds: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
		Megabytes:  peakMegabytes(cmd.ProcessState),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o666)
}

func peakMegabytes(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	// macOS counts bytes, and other systems count kibibytes.
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak / 1e6
}

// measure runs a command once.
func (b *bench) measure(command ...string) usage {
	self, err := os.Executable()
	b.check(err)
	if b.err != nil {
		return usage{}
	}
	usageFile := b.path("usage.json")
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(b.ctx, self, append([]string{measureFlag, usageFile}, command...)...)
	threads := fmt.Sprint("OMP_NUM_THREADS=", runtime.GOMAXPROCS(0))
	cmd.Env = append(os.Environ(), "CISAVE_CACHE="+b.path("cache"), threads)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		b.check(fmt.Errorf("%v: %w\n%s", command, err, &stderr))
		return usage{}
	}

	used := usage{stdout: stdout.String(), stderr: stderr.String()}
	text, err := os.ReadFile(usageFile)
	b.check(err)
	b.check(json.Unmarshal(text, &used))
	return used
}

// alternate runs commands in turn, so that a busy spell slows all alike. It returns the median run of each.
func (b *bench) alternate(commands ...[]string) []usage {
	// The first round only warms the caches.
	for _, command := range commands {
		b.measure(command...)
	}
	runs := make([][]usage, len(commands))
	for range b.repeats {
		for i, command := range commands {
			runs[i] = append(runs[i], b.measure(command...))
		}
	}
	medians := make([]usage, len(commands))
	for i := range runs {
		slices.SortFunc(runs[i], func(a, b usage) int { return cmp.Compare(a.Seconds, b.Seconds) })
		medians[i] = runs[i][b.repeats/2]
	}
	return medians
}
