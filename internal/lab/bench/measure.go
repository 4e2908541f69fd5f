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

// usage is what a command took.
type usage struct {
	Seconds, CPUSeconds float64
	// Megabytes is the peak of the largest of its processes.
	Megabytes float64

	stdout, stderr string
}

const measureFlag = "-measure-child"

// measureChild runs in a process of its own, since a child's peak memory starts from its parent's.
func measureChild(file string, command []string) int {
	cmd := exec.CommandContext(context.Background(), command[0], command[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	start := time.Now()
	err := cmd.Run()
	if err == nil {
		used := usage{Seconds: time.Since(start).Seconds(), CPUSeconds: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}
		used.Megabytes = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
		if runtime.GOOS != "darwin" {
			used.Megabytes *= 1024
		}
		text, _ := json.Marshal(used)
		err = os.WriteFile(file, text, 0o666)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func (b *bench) measure(command ...string) (used usage) {
	self, err := os.Executable()
	b.check(err)
	if b.err != nil {
		return used
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(b.ctx, self, append([]string{measureFlag, b.path("usage.json")}, command...)...)
	cmd.Env = append(os.Environ(), "CISAVE_CACHE="+b.path("cache"), fmt.Sprint("OMP_NUM_THREADS=", runtime.GOMAXPROCS(0)))
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		b.check(fmt.Errorf("%v: %w\n%s", command, err, &stderr))
		return used
	}
	text, err := os.ReadFile(b.path("usage.json"))
	b.check(cmp.Or(err, json.Unmarshal(text, &used)))
	used.stdout = stdout.String()
	used.stderr = stderr.String()
	return used
}

// alternate runs commands in turn, so that a busy spell slows all alike, and returns each one's median run. The first round only warms caches.
func (b *bench) alternate(commands ...[]string) []usage {
	all := make([][]usage, len(commands))
	medians := make([]usage, len(commands))
	for range b.repeats + 1 {
		for c, command := range commands {
			all[c] = append(all[c], b.measure(command...))
		}
	}
	for c, runs := range all {
		slices.SortFunc(runs[1:], func(a, b usage) int { return cmp.Compare(a.Seconds, b.Seconds) })
		medians[c] = runs[1+b.repeats/2]
	}
	return medians
}
