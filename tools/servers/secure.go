//go:build linux

package main

var secureServices []string

func (s *stack) defineSecure() {}
