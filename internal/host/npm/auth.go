package npm

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps a placeholder such as "x" from being masked all over a report.
const shortestSecret = 4

func isCredential(key string) bool {
	return key == "key" || slices.Contains([]string{"_authtoken", "_auth", "_password"}, strings.ToLower(field(key)))
}

// secretsIn returns each form in which a setting's secret could show.
func secretsIn(key, value string) []string {
	if address, err := url.Parse(value); err == nil && address.User != nil {
		password, _ := address.User.Password()
		_, written, _ := strings.Cut(strings.TrimPrefix(userinfo.FindString(value), "://"), ":")
		return []string{password, strings.TrimSuffix(written, "@")}
	}
	if !isCredential(key) || !isSet(value) {
		return nil
	}
	secrets := []string{value}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		switch field(key) {
		case "_password":
			secrets = append(secrets, string(decoded))
		case "_auth":
			_, password, _ := strings.Cut(string(decoded), ":")
			secrets = append(secrets, password)
		}
	}
	return secrets
}

// Secrets returns the tokens and passwords to mask, longest first.
func (s *Settings) Secrets() []string {
	secrets := slices.Clone(s.secrets)
	for name, value := range s.variables {
		secrets = append(secrets, secretsIn(name, value)...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return len(secret) < shortestSecret })
}

// SecretFiles returns the user's files that hold a token, a password or a private key.
func (s *Settings) SecretFiles() []string {
	files := slices.Clone(s.secretFiles)
	for _, key := range s.carried() {
		if field(key) == "keyfile" {
			files = append(files, s.values[key])
		}
	}
	return files
}

// loginPrefixes returns the config prefixes that may hold an address's login, most specific first.
func loginPrefixes(address *url.URL) []string {
	var prefixes []string
	for path := address.EscapedPath(); ; {
		prefixes = append(prefixes, "//"+address.Host+path+"/:", "//"+address.Host+path+":")
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return prefixes
		}
		path = path[:slash]
	}
}

// authorization returns the Authorization header for an address, or "".
func (s *Settings) authorization(address *url.URL) string {
	for _, prefix := range loginPrefixes(address) {
		if token := s.get(prefix + "_authToken"); token != "" {
			return "Bearer " + token
		}
		if basic := s.get(prefix + "_auth"); basic != "" {
			return "Basic " + basic
		}
		password, err := base64.StdEncoding.DecodeString(s.get(prefix + "_password"))
		if user := s.get(prefix + "username"); user != "" && err == nil {
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+string(password)))
		}
	}
	return ""
}

var userinfo = regexp.MustCompile(`://[^/\s]*@`)

// redact removes the logins from the addresses in text.
func redact(text string) string { return userinfo.ReplaceAllString(text, "://") }
