package smoke

type PiSession = piSession

// WithPi returns options in which something else takes the place of Pi.
func (o Options) WithPi(start sessionStarter) Options {
	o.start = start
	return o
}
