package render_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/piverify/piverify/report"
)

func TestEveryJSONFieldIsDocumented(t *testing.T) {
	page := string(read(t, "../../docs/reports.md"))
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			check(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				name, _, optional := strings.Cut(field.Tag.Get("json"), ",omit")
				want := "`" + name + "`"
				if optional {
					want += "?"
				}
				if name == "-" {
					continue
				}
				if !strings.Contains(page, want) {
					t.Errorf("docs/reports.md lacks %s of %s", want, typ.Name())
				}
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[report.Report]())
}
