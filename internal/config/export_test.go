package config

// KnownKeys and Update are for the tests of the JSON schema.
var KnownKeys, Update = knownKeys, update
