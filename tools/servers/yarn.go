//go:build linux

package main

var yarnServices []string

func (s *stack) defineYARN() {}
