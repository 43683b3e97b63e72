package secrets

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	// Built from parts, so that no scanner takes this file for a leak.
	random := strings.Repeat("aB3dE6gH9", 4)
	token, header := "gh"+"p_"+random, "-----BEGIN RSA "+"PRIVATE KEY-----"
	for _, c := range []struct{ why, name, content, want string }{
		{"token", "a.ts", "\nconst t = '" + token + "'", "a GitHub token:2"},
		{"token across chunks", "a.js", strings.Repeat("\n", chunkSize-10) + token, fmt.Sprint("a GitHub token:", chunkSize-9)},
		{"token in a test", "test/a.ts", token, "a GitHub token:1 doubtful"},
		{"token in a template", ".env.example", "T=" + token, "a GitHub token:1"},
		{"placeholder", "README.md", "gh" + "p_" + strings.Repeat("x", 36), ""},
		{"prefix inside data", "a.js", "AAAA" + token, ""},
		{"binary", "a.bin", "\x00 " + token, ""},
		{"key", "id_rsa", header + "\nc2hvcnQ=", "a private key:1"},
		{"key in JSON", "account.json", `{"k": "` + header + `\n` + random + random, "a private key:1"},
		{"header alone", "a.ts", `if (pem.startsWith("` + header + `")) {}`, ""},
		{"npmrc", "sub/.npmrc", "//r/:_authToken=" + random + "\n", "a registry token:1"},
		{"npmrc with a variable", "sub/.npmrc", "//r/:_authToken=${NPM_TOKEN}\n", ""},
		{"env", ".env.local", "PORT=1\nexport API_KEY=\"abc\"\r\n", "a value for API_KEY:2"},
		{"env with a login", "prod.env", "DB=postgres://me:pw@db/x", "a value for DB:1"},
		{"env in UTF-16", ".env", "\xff\xfeK\x00E\x00Y\x00=\x00a\x00", "a value for KEY:1"},
		{"env of switches", ".env", "MAX_TOKENS=100\nUSE_AUTH=true", ""},
		{"env of other settings", ".env", "HOST=db.internal", "a value for HOST:1 doubtful"},
		{"env with a PIN", ".env", "DB_PASSWORD=1234", "a value for DB_PASSWORD:1"},
		{"env unfilled", ".env", "# KEY=abc\nKEY=\nTOKEN=<token> # yours\nSECRET=your-secret", ""},
		{"env template", ".env.sample", "KEY=abc", ""},
	} {
		secret, found := new(Scanner).Scan(c.name, strings.NewReader(c.content))
		got := ""
		if found {
			got = fmt.Sprintf("%s:%d", secret.What, secret.Line)
		}
		if found && secret.Doubtful {
			got += " doubtful"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
		if strings.Contains(secret.What+secret.Masked, random[:9]) {
			t.Errorf("%s: the description holds the secret: %v", c.why, secret)
		}
	}
}

func TestEveryValueInAFileIsReturned(t *testing.T) {
	first, second := strings.Repeat("aB3dE6gH9", 5), strings.Repeat("zY8xW5vU2", 5)
	key := "-----BEGIN RSA " + "PRIVATE KEY-----"
	for name, c := range map[string]struct{ content, want string }{
		"two.ts":   {"gh" + "p_" + first + " gh" + "p_" + second, first + " " + second},
		".env":     {"HOST=db.internal\nTOKEN=made-up-1\nPASSWORD='made-up-2'", "made-up-1 made-up-2"},
		"key.pem":  {key + "\n" + first + "\n" + second + "\n-----END", first + " " + second},
		"key.json": {`"` + key + `\n` + first + `\n` + second + `\n-----END"`, first + " " + second},
	} {
		secret, _ := new(Scanner).Scan(name, strings.NewReader(c.content))
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(secret.Values))), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
