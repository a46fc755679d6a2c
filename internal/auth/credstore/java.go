package credstore

import "golang.org/x/crypto/cryptobyte"

// A reader takes apart Java's data streams. After a fault it gives zeros.
type reader struct {
	cryptobyte.String
	failed  bool
	handles []any // what a serialized object can refer back to
	depth   int
}

func (r *reader) check(ok bool) {
	if !ok {
		r.String, r.failed = nil, true
	}
}

func (r *reader) take(n int) (b []byte) {
	r.check(r.ReadBytes(&b, n))
	return b
}

func (r *reader) number(size int) (n int) {
	for _, b := range r.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *reader) text() string  { return string(r.take(r.number(2))) }
func (r *reader) bytes() []byte { return r.take(r.number(4)) }

// The parts of Java's serialization format that keys are written in.
const (
	streamMagic  = 0xaced0005
	tagNull      = 0x70
	tagReference = 0x71
	tagClass     = 0x72
	tagObject    = 0x73
	tagString    = 0x74
	tagArray     = 0x75
	tagEnd       = 0x78
	tagEnum      = 0x7e
	firstHandle  = 0x7e0000

	maxDepth  = 16
	maxFields = 64
)

// fields reads one serialized object, whose fields are strings, byte arrays and enums.
func (r *reader) fields() map[string]any {
	r.check(r.number(4) == streamMagic)
	r.handles = nil
	object, ok := r.value().(map[string]any)
	r.check(ok)
	return object
}

// A class is the names of its fields, after those of the classes above it.
type class []string

// reserve gives the next value its handle, which comes before those of its parts.
func (r *reader) reserve() int {
	r.handles = append(r.handles, nil)
	return len(r.handles) - 1
}

func (r *reader) value() (v any) {
	r.depth++
	defer func() { r.depth-- }()
	r.check(r.depth < maxDepth)
	var handle int
	switch r.number(1) {
	case tagNull:
		return nil
	case tagReference:
		if handle = r.number(4) - firstHandle; handle >= 0 && handle < len(r.handles) {
			return r.handles[handle]
		}
		r.check(false)
		return nil
	case tagString:
		handle, v = r.reserve(), r.text()
	case tagClass:
		handle, v = r.reserve(), r.class()
	case tagArray:
		r.value()
		handle, v = r.reserve(), r.bytes()
	case tagEnum:
		r.value()
		handle, v = r.reserve(), r.value()
	case tagObject:
		names, _ := r.value().(class)
		object := map[string]any{}
		handle, v = r.reserve(), object
		for _, name := range names {
			object[name] = r.value()
		}
	default:
		r.check(false)
		return nil
	}
	r.handles[handle] = v
	return v
}

func (r *reader) class() class {
	r.text()
	r.take(8 + 1) // its version and flags
	var own class
	for n := r.number(2); n > 0 && !r.failed; n-- {
		kind := r.number(1)
		r.check(kind == 'L' || kind == '[')
		own = append(own, r.text())
		r.value() // the field's type
	}
	r.check(r.number(1) == tagEnd)
	inherited, _ := r.value().(class)
	r.check(len(inherited)+len(own) <= maxFields)
	return append(inherited[:len(inherited):len(inherited)], own...)
}
