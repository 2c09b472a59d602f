// git cadence adds this file to a scratch copy of a package, under that package's name.
package alter

import (
	cadenceReflect "reflect"
	cadenceUnsafe "unsafe"
)

// cadenceAlter alters a function's results, given a pointer to each.
func cadenceAlter(how string, results ...interface{}) {
	// The wrong answer for a panic is no panic. This works because the altered function defers this one directly.
	if how == "wrong" {
		recover()
	}
	for _, pointer := range results {
		value := cadenceReflect.ValueOf(pointer).Elem()
		_, isError := pointer.(*error)
		// The wrong answer for an error is no error. A new error would be noticed by any test that only checks for one.
		if isError && how == "wrong" || !isError && how == "discard" {
			value.Set(cadenceReflect.Zero(value.Type()))
		} else if !isError {
			cadenceWrong(value, how == "wrong", 0)
		}
	}
}

// cadenceWrong gives a variable another value of its type. It copies what the value points to before it changes that.
func cadenceWrong(value cadenceReflect.Value, isFirst bool, depth int) {
	kind := value.Type()
	if depth > 4 || kind.PkgPath() == "sync" || kind.PkgPath() == "sync/atomic" {
		return
	}
	changedCopy := func(original cadenceReflect.Value) cadenceReflect.Value {
		copied := cadenceReflect.New(original.Type())
		copied.Elem().Set(original)
		cadenceWrong(copied.Elem(), isFirst, depth+1)
		return copied
	}
	factor, step := int64(1), int64(1)
	if !isFirst {
		factor, step = 3, 100
	}
	switch value.Kind() {
	case cadenceReflect.Bool:
		value.SetBool(!value.Bool())
	case cadenceReflect.Int, cadenceReflect.Int8, cadenceReflect.Int16, cadenceReflect.Int32, cadenceReflect.Int64:
		value.SetInt(value.Int()*factor + step)
	case cadenceReflect.Uint, cadenceReflect.Uint8, cadenceReflect.Uint16, cadenceReflect.Uint32, cadenceReflect.Uint64:
		value.SetUint(value.Uint()*uint64(factor) + uint64(step))
	case cadenceReflect.Float32, cadenceReflect.Float64:
		value.SetFloat(value.Float()*float64(factor) + float64(step))
	case cadenceReflect.String:
		text := []byte(value.String())
		for at, c := range text {
			if isFirst && (c >= '0' && c < '9' || c|32 >= 'a' && c|32 < 'z') {
				text[at]++
			}
		}
		if string(text) == value.String() {
			text = append(text, 'x')
		}
		value.SetString(string(text))
	case cadenceReflect.Slice:
		items := cadenceReflect.AppendSlice(cadenceReflect.MakeSlice(kind, 0, 0), value)
		if !isFirst || items.Len() == 0 {
			value.Set(cadenceReflect.Append(items, cadenceReflect.Zero(kind.Elem())))
			return
		}
		value.Set(items)
		fallthrough
	case cadenceReflect.Array:
		for at := 0; at < value.Len(); at++ {
			cadenceWrong(value.Index(at), isFirst, depth+1)
		}
	case cadenceReflect.Map:
		entries := cadenceReflect.MakeMap(kind)
		for _, key := range value.MapKeys() {
			if isFirst {
				entries.SetMapIndex(key, changedCopy(value.MapIndex(key)).Elem())
			} else {
				entries.SetMapIndex(changedCopy(key).Elem(), value.MapIndex(key))
			}
		}
		if value.Len() == 0 && depth == 0 {
			entries.SetMapIndex(cadenceReflect.Zero(kind.Key()), cadenceReflect.Zero(kind.Elem()))
		}
		value.Set(entries)
	case cadenceReflect.Struct:
		for at := 0; at < value.NumField(); at++ {
			// This reaches the fields that are not exported too.
			field := cadenceReflect.NewAt(kind.Field(at).Type, cadenceUnsafe.Pointer(value.Field(at).UnsafeAddr()))
			cadenceWrong(field.Elem(), isFirst, depth+1)
		}
	case cadenceReflect.Ptr:
		if !value.IsNil() {
			value.Set(changedCopy(value.Elem()))
		} else if depth == 0 {
			value.Set(cadenceReflect.New(kind.Elem()))
		}
	case cadenceReflect.Interface:
		if !value.IsNil() {
			value.Set(changedCopy(value.Elem()).Elem())
		} else if depth == 0 && kind.NumMethod() == 0 {
			value.Set(cadenceReflect.ValueOf("wrong"))
		}
	case cadenceReflect.Func:
		// A function is often returned inside an interface.
		if depth <= 1 && !value.IsNil() {
			value.Set(cadenceReflect.MakeFunc(kind, func([]cadenceReflect.Value) (zeros []cadenceReflect.Value) {
				for at := 0; at < kind.NumOut(); at++ {
					zeros = append(zeros, cadenceReflect.Zero(kind.Out(at)))
				}
				return zeros
			}))
		}
	}
}
