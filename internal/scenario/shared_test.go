package scenario

import "testing"

func TestTheMostExactStandInAnswers(t *testing.T) {
	names := []string{"*.example.com", "*.eu.example.com", "A.example.com", "api-*.example.com"}
	for host, want := range map[string]string{
		"a.EXAMPLE.com.": "A.example.com", "b.example.com": "*.example.com", "x.y.eu.example.com": "*.eu.example.com",
		"api-2.example.com": "api-*.example.com", "example.com": "", "a.example.com.evil": "",
	} {
		if got := StandInFor(names, host); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}
