// Package rewrite changes every text in a value, so that a field that is added later is not forgotten.
package rewrite

import (
	"reflect"
	"slices"
)

// Strings returns a deep copy of value in which change has been applied to each string.
// It leaves alone map keys, named string types, and the fields that except lists as Type.Field.
func Strings[T any](value T, change func(string) string, except ...string) T {
	rewriter{change, except}.detach(reflect.ValueOf(&value).Elem())
	return value
}

type rewriter struct {
	change func(string) string
	except []string
}

// detach replaces what v refers to with a changed copy.
func (r rewriter) detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(r.change(v.String()))
	case v.IsZero():
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(r.except, v.Type().Name()+"."+field.Name) {
				r.detach(value)
			}
		}
	case kind == reflect.Pointer:
		v.Set(r.copyOf(v.Elem()).Addr())
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.detach(v.Index(i))
		}
	case kind == reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, r.copyOf(value))
		}
		v.Set(copied)
	}
}

func (r rewriter) copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	r.detach(copied)
	return copied
}
