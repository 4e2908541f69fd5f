package eval

// Figure is the former name of [Number].
type Figure = Number
