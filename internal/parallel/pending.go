package parallel

// Pending is work that goes on beside its caller's. Its fields may be read once Wait has returned.
type Pending[T any] struct {
	Value T
	Err   error
	done  chan struct{}
}

// Start begins the work.
func Start[T any](work func() (T, error)) *Pending[T] {
	p := &Pending[T]{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.Value, p.Err = work()
	}()
	return p
}

// Wait returns p when the work has ended.
func (p *Pending[T]) Wait() *Pending[T] {
	<-p.done
	return p
}
