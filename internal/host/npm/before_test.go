package npm

import "testing"

func TestBefore(t *testing.T) {
	p := Packument{Versions: map[string]Version{}}
	for _, version := range []string{"0.1.0-rc.1", "0.9.0", "0.10.0", "1.0.0-rc.1", "1.0.0", "2.0.0"} {
		p.Versions[version] = Version{Version: version}
	}
	for version, want := range map[string]string{"1.0.0": "0.10.0", "1.0.0-rc.2": "0.10.0", "1.5.0": "1.0.0", "v2.0.0+build": "1.0.0", "0.1.0": "0.1.0-rc.1", "0.0.1": ""} {
		if got, _ := p.Before(version); got.Version != want {
			t.Errorf("%s: got %q, want %q", version, got.Version, want)
		}
	}
}
