package config

import (
	"fmt"
	"strconv"
	"time"
)

// Seconds is a length of time, written as 90s, 10m or a number of seconds. It serves as a flag too.
type Seconds float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Seconds) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// MarshalText implements encoding.TextMarshaler.
func (s Seconds) MarshalText() ([]byte, error) { return fmt.Append(nil, float64(s)), nil }

// Set implements pflag.Value.
func (s *Seconds) Set(text string) error {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		*s = Seconds(seconds)
		return nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("%q is no length of time; write it as 90s, 10m or 1h30m", text)
	}
	*s = Seconds(duration.Seconds())
	return nil
}

// String implements pflag.Value.
func (s *Seconds) String() string { return strconv.FormatFloat(float64(*s), 'f', -1, 64) }

// Type implements pflag.Value.
func (*Seconds) Type() string { return "duration" }
