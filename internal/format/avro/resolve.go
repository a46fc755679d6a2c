package avro

import (
	"encoding/json"
	"fmt"
	"strings"

	"ladle/internal/batch"
)

// Resolve says what Hive shows for a table's column that a file does not have by
// name: the stored column that an alias names, or else -1 and the text of the
// column's default, which is nil for NULL.
func Resolve(properties map[string]string, stored batch.Schema, column batch.Field) (alias int, fallback *string, err error) {
	var record struct {
		Fields []struct {
			Name    string
			Aliases []string
			Default json.RawMessage
		}
	}
	// A table without a schema of its own has neither aliases nor defaults.
	_ = json.NewDecoder(strings.NewReader(strings.TrimPrefix(properties[literalProperty], "\uFEFF"))).Decode(&record)
	for _, field := range record.Fields {
		if !strings.EqualFold(field.Name, column.Name) {
			continue
		}
		for _, name := range field.Aliases {
			if i := stored.Index(name); i >= 0 {
				return i, nil, nil
			}
		}
		switch text, kind := string(field.Default), column.Type.Kind; {
		case text == "" || text == "null":
		case kind.IsText():
			return -1, &text, json.Unmarshal(field.Default, &text)
		case kind <= batch.Double:
			return -1, &text, nil
		default:
			return -1, nil, fmt.Errorf("the file is older than the column, and Ladle reads no default of type %s; rewrite the file in Hive", column.Type)
		}
	}
	return -1, nil, nil
}
