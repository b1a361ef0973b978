package subject

import (
	"bytes"
	"fmt"
	"strconv"
)

// request is one line from gomap. Its strings are without quotes, and still escaped.
type request struct {
	op, keys, values, key, value []byte
	slot, from, iter, hint       int
}

// parse takes a fraction of the time of encoding/json, because a request is a flat object
// without spaces, in whose strings a quote is always written as \u0022.
func (r *request) parse(line []byte) error {
	*r = request{}
	// Each turn begins at the brace or comma before a field.
	for at := 0; at < len(line)-1; {
		name, colon := until(line, at+2, '"', '"')
		var text []byte
		if start := colon + 2; start < len(line) && line[start] == '"' {
			text, at = until(line, start+1, '"', '"')
			at++
		} else {
			text, at = until(line, start, ',', '}')
		}
		if at >= len(line) {
			break
		}
		r.store(name, text)
	}
	if len(r.op) == 0 {
		return fmt.Errorf("not a request from gomap: %.100s", line)
	}
	return nil
}

// until returns the bytes from start up to the first a or b, and where they end. Fields are so
// short that this beats the searches of package bytes.
func until(line []byte, start int, a, b byte) ([]byte, int) {
	for end := start; end < len(line); end++ {
		if line[end] == a || line[end] == b {
			return line[start:end], end
		}
	}
	return nil, len(line)
}

func (r *request) store(name, text []byte) {
	switch string(name) {
	case "op":
		r.op = text
	case "keys":
		r.keys = text
	case "values":
		r.values = text
	case "key":
		r.key = text
	case "value":
		r.value = text
	case "map":
		r.slot = int(readNumber[uint64](text))
	case "from":
		r.from = int(readNumber[uint64](text))
	case "iter":
		r.iter = int(readNumber[uint64](text))
	case "hint":
		r.hint = int(readNumber[uint64](text))
	}
}

// codec is the wire form of a key or value type.
type codec[T any] struct {
	name  string
	read  func(text []byte) T
	write func(out []byte, datum T) []byte
}

func codecOf[T Key]() codec[T] {
	for _, c := range []any{
		codec[string]{"string", readString, writeString},
		codec[uint32]{"u32", readNumber[uint32], writeNumber[uint32]},
		codec[uint64]{"u64", readNumber[uint64], writeNumber[uint64]},
		codec[float64]{"f64", readFloat, writeFloat},
	} {
		if c, ok := c.(codec[T]); ok {
			return c
		}
	}
	panic("every Key has a codec")
}

func (c codec[T]) field(out []byte, name string, datum T) []byte {
	return append(c.write(append(out, name...), datum), ',')
}

func readNumber[T uint32 | uint64](digits []byte) (n T) {
	for _, digit := range digits {
		n = 10*n + T(digit-'0')
	}
	return n
}

func writeNumber[T uint32 | uint64](out []byte, n T) []byte {
	return strconv.AppendUint(out, uint64(n), 10)
}

func readFloat(text []byte) float64 {
	number, _ := strconv.ParseFloat(string(text), 64)
	return number
}

func writeFloat(out []byte, number float64) []byte {
	return append(strconv.AppendFloat(append(out, '"'), number, 'g', -1, 64), '"')
}

// Under the feature "bytes", each character is a byte, and every escape is \u00XX.
func readString(text []byte) string {
	if bytes.IndexByte(text, '\\') < 0 {
		return string(text)
	}
	decoded := make([]byte, 0, len(text))
	for {
		plain, rest, escaped := bytes.Cut(text, []byte(`\u00`))
		if decoded = append(decoded, plain...); !escaped {
			return string(decoded)
		}
		b, _ := strconv.ParseUint(string(rest[:2]), 16, 8)
		decoded, text = append(decoded, byte(b)), rest[2:]
	}
}

func writeString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			out = append(out, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		} else {
			out = append(out, b)
		}
	}
	return append(out, '"')
}
