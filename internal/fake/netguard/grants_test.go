package netguard

import (
	"net/netip"
	"testing"
)

func TestGrantsReach(t *testing.T) {
	for _, test := range []struct {
		grant, address string
		want           bool
	}{
		{"localhost:5432", "127.0.0.1:5432", true},
		{"localhost:5432", "[::1]:5432", true},
		{"[::1]:5432", "127.0.0.1:5432", true},
		{"localhost:5432", "127.0.0.1:5433", false},
		{"localhost:5432", "192.0.2.1:5432", false},
		{"localhost:5432", "192.0.2.1:53", false},
		{"localhost", "127.0.0.1:80", true},
		{"192.0.2.1:5432", "192.0.2.1:5432", true},
		{"192.0.2.1:5432", "192.0.2.2:5432", false},
		{"*.example.test", "127.0.0.1:80", false},
		{"*.example.test", "127.0.0.53:53", true},
		{"*", "127.0.0.1:80", true},
		{"*", "[2001:db8::1]:80", true},
		{"unix:/run/app.sock", "127.0.0.53:53", false},
	} {
		if got := (Grants{test.grant}).Reaches(netip.MustParseAddrPort(test.address)); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
