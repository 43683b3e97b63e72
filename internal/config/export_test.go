package config

var Shapes, SubjectFields = shapes, subjectFields
