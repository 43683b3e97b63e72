package config

// Shapes and Update are for the tests of the JSON schema.
var Shapes, Update = shapes, update
