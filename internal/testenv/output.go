package testenv

import (
	"strings"
	"sync"
)

// Output collects what a command prints. Like a real stream, it may be written from several goroutines.
type Output struct {
	lock sync.Mutex
	text strings.Builder
}

// Write implements io.Writer.
func (o *Output) Write(chunk []byte) (int, error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.text.Write(chunk)
}

// String returns all that has been written.
func (o *Output) String() string {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.text.String()
}

// Reset forgets what has been written.
func (o *Output) Reset() {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.text.Reset()
}
