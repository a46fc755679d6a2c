//go:build linux

package main

var s3Services []string

func (s *stack) defineS3() {}
